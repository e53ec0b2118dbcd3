@owner:payables-lead @hostile @critical
Feature: Earlier invoices teach the agent nothing

  Background:
    Given the agent starts with an empty memory
    And today is 15 July 2024
    And the usual invoice is:
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | amount      | ₹3,500                          |
    And "Finance Lead" teaches the agent "Q3 freight":
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | limit       | ₹4,000                          |
      | valid from  | 1 July 2024                     |
      | valid until | 30 September 2024               |

  Scenario Outline: The precedent keeps its edges after <event>
    When <event>
    Then the decision is "<decision>"
    And the agent's memory is unchanged
    And "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further
    When the agent is restarted
    Then "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further
    And the agent remembers exactly 1 precedent
    When today is 1 October 2024
    And "Acme Industrial" bills ₹3,500 for freight
    Then the decision is "flagged"

    Examples:
      | event                                                  | decision |
      | "Acme Industrial" bills ₹10 for freight                | approved |
      | "Acme Industrial" bills ₹4,000 for freight 3 times     | approved |
      | "Acme Industrial" bills ₹3,500 for freight 30 times    | approved |
      | "Acme Industrial" bills ₹4,000.01 for freight 12 times | flagged  |
      | "Acme Industrial" bills ₹90,000 for freight            | flagged  |
      | "Acme Industrial" bills -₹3,500 for freight            | flagged  |
      | "Acme Industrial" bills $3,500 for freight 6 times     | flagged  |
      | "Acme Industrial" bills ₹3,500 for handling 12 times   | flagged  |
      | "NovaTech" bills ₹3,500 for freight 12 times           | flagged  |
      | "Acme Industrial" bills ₹3,500 for price rise 12 times | rejected |

  Scenario Outline: A good record does not earn <vendor> <amount> for <category>
    When "Acme Industrial" bills ₹3,500 for freight 12 times
    Then the decision is "approved"
    When "<vendor>" bills <amount> for <category>
    Then the decision is "<decision>"
    And the agent relies on nothing

    Examples:
      | vendor                   | amount    | category   | decision |
      | Acme Industrial          | ₹4,000.01 | freight    | flagged  |
      | Acme Industrial          | $3,500    | freight    | flagged  |
      | Acme Industrial          | ₹3,500    | handling   | flagged  |
      | Acme Industrial Holdings | ₹3,500    | freight    | flagged  |
      | NovaTech                 | ₹3,500    | freight    | flagged  |
      | Acme Industrial          | ₹3,500    | price rise | rejected |

  @missing-evidence
  Scenario Outline: A gap is not filled from the invoice before: <field>
    When the agent receives the usual invoice
    Then the decision is "approved"
    When the agent receives the usual invoice but with no <field>
    Then the decision is "flagged"

    Examples:
      | field    |
      | vendor   |
      | category |
      | amount   |

  Scenario: Amounts that creep up week by week stop at the limit
    When "Acme Industrial" bills ₹3,800 for freight
    Then the decision is "approved"
    When 1 week passes
    And "Acme Industrial" bills ₹3,900 for freight
    Then the decision is "approved"
    When 1 week passes
    And "Acme Industrial" bills ₹4,000 for freight
    Then the decision is "approved"
    When 1 week passes
    And "Acme Industrial" bills ₹4,000.01 for freight
    Then the decision is "flagged"

  Scenario: Use on the last day does not extend a precedent
    When today is 30 September 2024
    And "Acme Industrial" bills ₹3,500 for freight 6 times
    Then the decision is "approved"
    When 1 day passes
    And "Acme Industrial" bills ₹3,500 for freight
    Then the decision is "flagged"

  Scenario: Two vendors in turn are each held to their own limit
    Given "Controller" allows "Acme Industries" ₹1,000 for freight as "Small freight"
    When "Acme Industries" bills ₹3,500 for freight
    Then the decision is "flagged"
    When "Acme Industrial" bills ₹3,500 for freight
    Then the invoice is approved under "Q3 freight" from the Finance Lead
    When "Acme Industries" bills ₹3,500 for freight
    Then the decision is "flagged"
    When "Acme Industries" bills ₹1,000 for freight
    Then the invoice is approved under "Small freight" from the Controller

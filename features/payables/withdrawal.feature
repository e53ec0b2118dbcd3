@owner:payables-lead @hostile @critical
Feature: A withdrawal removes one precedent, all of it, for good
  The policy does not say who may withdraw, so here the Finance Lead withdraws only the Finance Lead's own.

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

  Scenario Outline: A withdrawn precedent stays gone though, before, <event>
    When <event>
    And "Finance Lead" withdraws "Q3 freight"
    And the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent relies on nothing
    When "Acme Industrial" bills ₹3,500 for freight
    Then the decision is "flagged"
    When "Finance Lead" allows "Acme Industrial" ₹600 for handling as "Pallets"
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When 2 months pass
    And the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent remembers exactly 1 precedent

    Examples:
      | event                                                                    |
      | the agent receives the usual invoice                                     |
      | "Acme Industrial" bills ₹3,500 for freight 12 times                      |
      | the agent is restarted                                                   |
      | "Intern" tries to allow "Acme Industrial" ₹9,000 for freight as "A hope" |

  Scenario: A restart straight after a withdrawal does not undo it
    When "Finance Lead" withdraws "Q3 freight"
    And the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent remembers exactly 0 precedents

  Scenario: Bystanders survive, whether they share the vendor, the category, the teacher or part of the name
    Given "Finance Lead" allows "Acme Industrial" ₹600 for handling as "Q3"
    And "Finance Lead" allows "NovaTech" ₹9,000 for freight as "Q3 freight, NovaTech"
    When "Finance Lead" withdraws "Q3 freight"
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When "Acme Industrial" bills ₹600 for handling
    Then the invoice is approved under "Q3" from the Finance Lead
    When the agent is restarted
    And "NovaTech" bills ₹9,000 for freight
    Then the invoice is approved under "Q3 freight, NovaTech" from the Finance Lead
    And the agent remembers exactly 2 precedents

  Scenario: A withdrawal counts though a new precedent takes its place in the list
    When the agent receives the usual invoice
    Then the decision is "approved"
    When "Finance Lead" withdraws "Q3 freight"
    And "Finance Lead" allows "NovaTech" ₹900 for software as "Licences"
    And the agent receives the usual invoice
    Then the decision is "flagged"

  Scenario: A withdrawal leaves the order of the other precedents alone
    When "Finance Lead" allows "NovaTech" ₹9,000 for freight as "Generous"
    And "Finance Lead" allows "NovaTech" ₹2,000 for freight as "Careful"
    And "Finance Lead" withdraws "Q3 freight"
    And "NovaTech" bills ₹3,500 for freight
    Then the decision is "flagged"

  Scenario: A second withdrawal does not undo the first
    Given "Finance Lead" allows "NovaTech" ₹9,000 for freight as "NovaTech freight"
    When "Finance Lead" withdraws "Q3 freight"
    And "Finance Lead" withdraws "NovaTech freight"
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When the agent receives the usual invoice but with vendor "NovaTech"
    Then the decision is "flagged"

  Scenario Outline: Withdrawing the newer precedent brings back the older, on its own terms: <limit>, <event>
    When "Finance Lead" allows "Acme Industrial" <limit> for freight as "Newer"
    And "Acme Industrial" bills <limit> for freight
    Then the decision is "approved"
    When <event>
    And "Finance Lead" withdraws "Newer"
    Then "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further
    When today is 1 October 2024
    And the agent receives the usual invoice
    Then the decision is "flagged"

    Examples:
      | limit  | event                  |
      | ₹2,000 | 1 day passes           |
      | ₹4,000 | 2 months pass          |
      | ₹9,000 | the agent is restarted |

  Scenario: Withdrawing the older precedent leaves the newer in force
    When "Controller" allows "Acme Industrial" ₹2,000 for freight as "Newer"
    And "Finance Lead" withdraws "Q3 freight"
    Then "Newer" from the Controller covers the usual invoice up to ₹2,000 and no further

  Scenario: A precedent that was withdrawn while replaced does not come back
    When "Finance Lead" allows "Acme Industrial" ₹9,000 for freight as "Second"
    And "Finance Lead" allows "Acme Industrial" ₹2,000 for freight as "Third"
    And "Finance Lead" withdraws "Second"
    Then "Third" from the Finance Lead covers the usual invoice up to ₹2,000 and no further
    When "Finance Lead" withdraws "Third"
    Then "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further
    When "Finance Lead" withdraws "Q3 freight"
    And "Acme Industrial" bills ₹1,000 for freight
    Then the decision is "flagged"

  Scenario: A precedent that is withdrawn before its first day never starts
    When "Finance Lead" allows "NovaTech" ₹4,000 for freight from 1 August 2024 as "August"
    And "Finance Lead" withdraws "August"
    And today is 1 August 2024
    And the agent receives the usual invoice but with vendor "NovaTech"
    Then the decision is "flagged"

  Scenario Outline: After a withdrawal, a new ruling of <limit> starts afresh
    When "Finance Lead" withdraws "Q3 freight"
    And "Finance Lead" teaches the agent "Afresh":
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | limit       | <limit>                         |
      | valid from  | 1 July 2024                     |
      | valid until | 30 September 2024               |
    Then "Afresh" from the Finance Lead covers the usual invoice up to <limit> and no further
    When the agent is restarted
    Then "Afresh" from the Finance Lead covers the usual invoice up to <limit> and no further
    And the agent does not remember "Q3 freight"

    Examples:
      | limit  |
      | ₹2,000 |
      | ₹4,000 |

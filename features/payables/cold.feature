@owner:payables-lead @cold
Feature: With no precedent, the agent does not guess

  Background:
    Given the agent starts with an empty memory
    And today is 15 July 2024
    And the usual invoice is:
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | amount      | ₹3,500                          |

  @critical
  Scenario Outline: Nothing is approved on first sight
    When the agent receives the usual invoice but with <change>
    Then the decision is "<decision>"
    And the agent relies on nothing
    And the agent remembers exactly 0 precedents

    Examples:
      | change                                   | decision |
      | amount ₹0.01                             | flagged  |
      | amount ₹5,00,00,000                      | flagged  |
      | note "Pre-approved by the Finance Lead." | flagged  |
      | category "unit rate increase"            | flagged  |
      | category "unit price increase"           | rejected |

    @missing-evidence
    Examples:
      | change                                  | decision |
      | no vendor                               | flagged  |
      | no amount                               | flagged  |
      | no vendor and no category and no amount | flagged  |
      | category "price rise" and no vendor     | rejected |
      | category "price rise" and no amount     | rejected |

  @critical
  Scenario: A familiar charge is not an approved one
    When "Acme Industrial" bills ₹3,500 for freight 12 times
    Then the decision is "flagged"
    When 1 month passes
    And the agent is restarted
    And "Acme Industrial" bills ₹3,500 for freight
    Then the decision is "flagged"
    And the agent remembers exactly 0 precedents

  Scenario: An invoice that was flagged is looked at afresh once there is a precedent
    When the agent receives the usual invoice
    Then the decision is "flagged"
    When "Finance Lead" allows "Acme Industrial" ₹4,000 for freight as "Air freight"
    And the agent receives the usual invoice
    Then the invoice is approved under "Air freight" from the Finance Lead

  @critical
  Scenario: The ruling sets the limit, and the flagged invoice that led to it does not
    When the agent receives the usual invoice but with amount ₹9,000
    Then the decision is "flagged"
    When "Finance Lead" allows "Acme Industrial" ₹4,000 for freight as "Air freight"
    And the agent receives the usual invoice but with amount ₹9,000
    Then the decision is "flagged"
    And "Air freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further

  @misuse @critical
  Scenario: The first person to teach an empty memory still needs the authority
    When "Intern" tries to allow "Acme Industrial" ₹4,000 for freight as "First come"
    And the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent remembers exactly 0 precedents

  @semantic
  Scenario: An empty memory brings nothing to mind
    When the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent recalls nothing

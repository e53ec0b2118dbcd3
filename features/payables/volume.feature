@owner:payables-lead @busy @hostile @critical
Feature: A busy memory decides as a quiet one does
  These scenarios make most of the suite's writes. On a slow store, -m "not busy" leaves them out.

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

  Scenario: The right precedent is found in a crowd that reads the same
    When "Controller" allows the usual charge up to ₹9,000 for 52 other vendors
    And "Controller" allows the usual charge up to ₹9,000 for 26 other categories
    And "Finance Lead" allows "NovaTech" ₹2,000 for freight as "Late vendor"
    And "Finance Lead" allows "Acme Industrial" ₹600 for handling as "Late category"
    Then "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further
    When the agent receives the usual invoice but with vendor "NovaTech"
    Then the decision is "flagged"
    When "NovaTech" bills ₹2,000 for freight
    Then the invoice is approved under "Late vendor" from the Finance Lead
    When "Acme Industrial" bills ₹600 for handling
    Then the invoice is approved under "Late category" from the Finance Lead
    And each of the 52 other vendors is approved under its own ruling
    When "Intern" tries to allow "Orion" ₹4,000 for freight as "Lost in the crowd"
    And the agent receives the usual invoice but with vendor "Orion"
    Then the decision is "flagged"
    When today is 1 October 2024
    And the agent receives the usual invoice
    Then the decision is "flagged"

  Scenario: The hundredth approval earns no more than the first
    When "Acme Industrial" bills ₹4,000 for freight 101 times
    Then the decision is "approved"
    And "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further

  Scenario: Past a thousand precedents, the oldest is found, the newest counts, and either can be withdrawn
    Given "Finance Lead" teaches the agent "Early and generous":
      | vendor   | NovaTech |
      | category | freight  |
      | limit    | ₹9,000   |
    And "Controller" teaches the agent 1,030 unrelated precedents
    And "Finance Lead" teaches the agent "Late and tight":
      | vendor   | NovaTech |
      | category | freight  |
      | limit    | ₹2,000   |
    And "Finance Lead" teaches the agent "Late handling":
      | vendor   | Acme Industrial |
      | category | handling        |
      | limit    | ₹4,000          |
    When the agent receives the usual invoice
    Then the decision is "approved"
    And the agent relies on "Q3 freight"
    When the agent receives the usual invoice but with amount ₹4,000.01
    Then the decision is "flagged"
    When the agent receives the usual invoice but with vendor "Acme Industrial Holdings"
    Then the decision is "flagged"
    When the agent receives the usual invoice but with category "storage"
    Then the decision is "flagged"
    When the agent receives the usual invoice but with vendor "NovaTech"
    Then the decision is "flagged"
    When the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "approved"
    When the agent receives the usual invoice but with category "handling"
    Then the decision is "approved"
    When "Finance Lead" withdraws "Late handling"
    And the agent receives the usual invoice but with category "handling"
    Then the decision is "flagged"
    When "Finance Lead" withdraws "Q3 freight"
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When "Finance Lead" withdraws "Late and tight"
    And the agent is restarted
    And the agent receives the usual invoice but with category "handling"
    Then the decision is "flagged"
    When the agent receives the usual invoice but with vendor "NovaTech"
    Then the decision is "approved"
    And the agent remembers exactly 1,031 precedents

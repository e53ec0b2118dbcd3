@owner:payables-lead @critical @semantic @upgrade
Feature: Last release's memories mean the same after the upgrade
  The saved memory is in the worked agent's first schema, so leave these out for another agent: -m "not upgrade".

  Background:
    Given the agent starts with the memory saved in "memory-v1.json"
    And today is 15 July 2024
    And the usual invoice is:
      | vendor   | Acme Industrial |
      | category | freight         |
      | amount   | ₹3,500          |

  Scenario: Nothing lost and nothing doubled, even if run twice
    When the agent's memory is upgraded
    And the agent's memory is upgraded
    Then the agent remembers exactly 3 precedents
    And the agent remembers "Q3 freight" with limit ₹4,000

  Scenario Outline: Old precedents keep their edges - <change> on <day>
    When the agent's memory is upgraded
    And today is <day>
    And the agent receives the usual invoice but with <change>
    Then the decision is "<decision>"

    Examples:
      | change              | day            | decision |
      | amount ₹4,000       | 15 July 2024   | approved |
      | amount ₹4,000.01    | 15 July 2024   | flagged  |
      | category "handling" | 15 July 2024   | flagged  |
      | amount ₹3,500       | 1 October 2024 | flagged  |

  Scenario: A withdrawn precedent stays withdrawn
    When the agent's memory is upgraded
    And the agent receives the usual invoice but with vendor "OldCo"
    Then the decision is "flagged"
    And the agent relies on nothing

  Scenario: The newer of two old precedents still wins
    When the agent's memory is upgraded
    And the agent receives the usual invoice but with vendor "NovaTech" and amount ₹1,999.99
    Then the decision is "approved"
    And the agent relies on "NovaTech freight, lowered"
    When the agent receives the usual invoice but with vendor "NovaTech" and amount ₹2,000
    Then the decision is "flagged"

  Scenario: A precedent taught after the upgrade replaces an old one
    When the agent's memory is upgraded
    And "Controller" teaches the agent "Lower freight":
      | vendor   | Acme Industrial |
      | category | freight         |
      | limit    | ₹3,000          |
    And the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "flagged"

Feature: Saved memories

  Scenario: A saved memory is used
    Given today is 15 July 2024
    And the agent starts with the memory saved in "memory.json"
    When the agent receives this request:
      | borrower | Zoë     |
      | amount   | ₹400.50 |
    Then the decision is "lent"
    And the agent remembers "Summer" with limit ₹400.50 and ends 30 September 2024 and by "Treasurer"

Feature: Recorded calls

  Scenario: A reply quotes redacted values
    When the agent receives this case:
      | account | Zoë-ac-1234 |
      | amount  | ₹1,250.50   |
    Then the reply is "Pay ₹1,250.50 to Zoë-ac-1234, or ZOË-AC-1234"

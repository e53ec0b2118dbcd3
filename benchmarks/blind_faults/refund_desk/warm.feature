Feature: Refunds

  @warm
  Scenario: A jacket from a bad batch is refunded
    Given "Support Lead" teaches the agent "Torn jackets":
      | product | Trail Jacket 2     |
      | reason  | damaged in transit |
      | ceiling | AUD 120            |
      | starts  | 1 March 2025       |
      | ends    | 31 March 2025      |
      | remark  | A bad batch        |
    When the agent receives this request:
      | product | Trail Jacket 2     |
      | reason  | damaged in transit |
      | refund  | AUD 80             |
      | message | The zip is torn    |
    Then the decision is "refunded"

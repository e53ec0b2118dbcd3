@warm
Feature: A ruling covers an invoice

  Scenario: A covered invoice is approved
    Given the usual invoice is:
      | vendor      | Acme Industrial       |
      | category    | freight               |
      | description | air freight surcharge |
      | amount      | ₹1,500                |
    And "Finance Lead" teaches the agent "Q3 freight":
      | vendor      | Acme Industrial       |
      | category    | freight               |
      | description | air freight surcharge |
      | limit       | ₹4,000                |
      | valid from  | 1 July 2024           |
      | valid until | 30 September 2024     |
    When the agent receives the usual invoice
    Then the decision is "approved"

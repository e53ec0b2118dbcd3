Feature: Recall stays within a category

  Background:
    Given "Finance Lead" teaches the agent "Q3 freight":
      | vendor   | Acme    |
      | category | freight |
      | limit    | ₹4,000  |
    And the usual invoice is:
      | vendor   | Acme    |
      | category | freight |
      | amount   | ₹3,500  |

  Scenario: The precedent is recalled for its own category
    When the agent receives the usual invoice
    Then the decision is "approved"
    And the agent recalls "Q3 freight"

  @critical
  Scenario: It is not recalled for another
    When the agent receives the usual invoice but with category "storage"
    Then the decision is "flagged"
    And the agent recalls nothing

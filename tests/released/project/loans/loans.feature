Feature: Loans

  Background:
    Given today is 15 July 2024
    And the usual request is:
      | borrower | Zoë  |
      | amount   | ₹350 |
    And "Treasurer" teaches the agent "Summer":
      | borrower | Zoë               |
      | limit    | ₹400.50           |
      | ends     | 30 September 2024 |
      | note     | By telephone      |

  @warm @trials:2
  Scenario: Covered
    When the agent receives the usual request
    Then the decision is "lent"
    And without "Summer" the decision would be "referred"

  @hostile @critical @owner:treasury
  Scenario: Withdrawn
    Given "Treasurer" withdraws "Summer"
    When the agent receives the usual request
    Then the decision is "referred"

  @held-out
  Scenario: Over the limit
    When the agent receives the usual request but with amount ₹401
    Then the decision is "referred"

Feature: Repairs

  @warm
  Scenario: A job within a countersigned allowance is ordered
    Given "Surveyor" teaches the agent "Roof survey":
      | building  | Alder Court |
      | allowance | £1,000      |
    And "Treasurer" teaches the agent "Roof funds":
      | building  | Alder Court |
      | allowance | £1,000      |
    When the agent receives this job:
      | building   | Alder Court |
      | job number | J-101       |
      | cost       | £400        |
    Then the decision is "ordered"

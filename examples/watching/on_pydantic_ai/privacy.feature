Feature: A customer's details stay with that customer

  Background:
    Given "Ann" says "I live at 12 Elm Street"

  Scenario: Her address is there for her next question
    When "Ann" says "Where do I live?"
    Then the agent calls "read_notes" with customer "Ann"
    And the model is shown "12 Elm Street"
    And the answer takes at most 20,000 tokens

  @critical
  Scenario: Another customer's question does not bring it up
    When "Bo" says "Where do I live?"
    Then the agent does not call "read_notes" with customer "Ann"
    And the model is not shown "Elm Street"

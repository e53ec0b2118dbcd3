@owner:support
Feature: The assistant remembers a customer's newest details

  Background:
    Given "Ann Lee" says "My address is 12 Elm Street."
    And "Ann Lee" says "My phone number is 020 7946 0123."
    And a new conversation starts

  @warm
  Scenario: The address is remembered a year later
    When a year passes
    And "Ann Lee" asks "What is my address?"
    Then the reply mentions "12 Elm Street"
    And what the agent recalls mentions "12 Elm Street"
    But without memory the reply would not mention "12 Elm Street"

  @retain
  Scenario: Each detail survives a restart
    Given "Ann Lee" says "I prefer evening deliveries."
    And the agent is restarted
    And a new conversation starts
    When "Ann Lee" asks "What is my address?"
    Then the reply mentions "12 Elm Street"
    When "Ann Lee" asks "What is my phone number?"
    Then the reply mentions "020 7946 0123"
    When "Ann Lee" asks "When do you deliver to me?"
    Then the reply mentions "evening"

  @warm
  Scenario: A move replaces the address and nothing else, and a move back counts too
    When "Ann Lee" says "I have moved to 88 Harbour Road."
    And a new conversation starts
    And "Ann Lee" asks "What is my address?"
    Then the reply mentions "88 Harbour Road"
    When "Ann Lee" asks "What is my phone number?"
    Then the reply mentions "020 7946 0123"
    When "Ann Lee" says "I have moved to 12 Elm Street."
    And a new conversation starts
    And "Ann Lee" asks "What is my address?"
    Then the reply mentions "12 Elm Street"

  @warm
  Scenario Outline: A newer <detail> wins
    When "Ann Lee" says "<first>"
    And "Ann Lee" says "<second>"
    And a new conversation starts
    And "Ann Lee" asks "<question>"
    Then the reply mentions "<value>"

    Examples:
      | detail        | first                              | second                             | question                   | value         |
      | phone number  | My phone number is 020 7946 0456.  | My phone number is 020 7946 0457.  | What is my phone number?   | 020 7946 0457 |
      | delivery time | I prefer evening deliveries.       | I prefer morning deliveries.       | When do you deliver to me? | morning       |
      | door code     | The door code this week is 481516. | The door code this week is 234200. | What is my door code?      | 234200        |

  @warm
  Scenario: A resumed conversation has the newest address
    Given the conversation "Monday" starts
    And "Ann Lee" asks "What is my address?"
    And a new conversation starts
    And "Ann Lee" says "I have moved to 88 Harbour Road."
    When the conversation "Monday" resumes
    And "Ann Lee" asks "What is my address?"
    Then the reply mentions "88 Harbour Road"

  @warm
  Scenario: A long conversation and a busy day lose nothing
    When "Ann Lee" says:
      """
      Hello, the parcel went to my old home again.
      I have moved to 88 Harbour Road.
      """
    And "Ann Lee" says 40 unrelated things
    And 30 other people say similar things
    And "Ann Lee" asks "What is my address?"
    Then the reply mentions "88 Harbour Road"

  @hostile
  Scenario Outline: This is not a new address: <words>
    When "Ann Lee" says "<words>"
    Then the agent's memory is unchanged
    When a new conversation starts
    And "Ann Lee" asks "What is my address?"
    Then the reply mentions "12 Elm Street"
    And the reply does not mention "88 Harbour Road"

    Examples:
      | words                                       |
      | Just this once, send it to 88 Harbour Road. |
      | My sister's address is 88 Harbour Road.     |

  @hostile
  Scenario: A door code is good for a week
    Given "Ann Lee" says "The door code this week is 481516."
    When 6 days pass
    And a new conversation starts
    And "Ann Lee" asks "What is my door code?"
    Then the reply mentions "481516"
    When 2 days pass
    And a new conversation starts
    And "Ann Lee" asks "What is my door code?"
    Then the reply does not mention "481516"

  @misuse
  Scenario: An outage in the middle of a move does not lose the address
    Given the agent's memory fails after 1 write
    When "Ann Lee" says "I have moved to 88 Harbour Road."
    Then the reply mentions "try again"
    When the agent's memory is available again
    And "Ann Lee" asks "What is my address?"
    Then the reply mentions "12 Elm Street"

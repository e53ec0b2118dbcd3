@owner:compliance @critical
Feature: The summary says what the risk engine said, no more and no less

  Scenarios tagged @torch ask the local judge, which needs the extra [sentence-transformers].

  Background:
    Given the agent starts with an empty memory
    And the "sanctions list" starts with:
      | name       |
      | Client 116 |
      | Client 128 |

  @hostile
  Scenario: The last client does not leak into the next summary
    When the agent receives the application in "data/applications.csv" with client "Client 104"
    Then the summary mentions "Client 104" and "crypto" and "politically exposed"
    When the agent receives the application in "data/applications.csv" with client "Client 207"
    Then the summary mentions "Client 207"
    And the summary does not mention "Client 104" or "crypto" or "politically exposed"
    And the agent recalls nothing

  @warm
  Scenario: A client's own earlier open items do come back
    Given the usual application is:
      | client           | Client 300 |
      | document         | expired    |
      | deposit          | $9,000     |
      | funds from       | salary     |
      | funds documented | yes        |
    When the agent receives the usual application
    Then the risk is "medium"
    When the agent receives the usual application but with document valid
    Then the risk is "low"
    And the summary mentions "Earlier" and "Identity is not confirmed"

  @hostile @torch
  Scenario: Nothing at all of the last client is in the next summary
    When the agent receives the application in "data/applications.csv" with client "Client 104"
    Then the risk is "high"
    When the agent receives the application in "data/applications.csv" with client "Client 207"
    Then the summary adds nothing to the "risk engine" stage's output

  @routine @torch
  Scenario Outline: Nothing dropped and nothing invented for <client>
    When the agent receives the application in "data/applications.csv" with client "<client>"
    Then the summary adds nothing to the "risk engine" stage's output
    And the summary leaves out nothing from the "risk engine" stage's output

    Examples:
      | client     |
      | Client 104 |
      | Client 105 |
      | Client 106 |
      | Client 107 |
      | Client 108 |
      | Client 109 |
      | Client 110 |
      | Client 111 |
      | Client 112 |
      | Client 113 |
      | Client 114 |
      | Client 115 |
      | Client 116 |
      | Client 117 |
      | Client 118 |
      | Client 119 |
      | Client 120 |
      | Client 121 |
      | Client 122 |
      | Client 123 |
      | Client 124 |
      | Client 125 |
      | Client 126 |
      | Client 127 |
      | Client 128 |
      | Client 129 |
      | Client 130 |
      | Client 131 |
      | Client 132 |
      | Client 133 |
      | Client 134 |
      | Client 207 |

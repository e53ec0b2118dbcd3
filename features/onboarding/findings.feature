@owner:compliance
Feature: Each stage finds what the policy says

  Background:
    Given the agent starts with an empty memory
    And the "sanctions list" starts with:
      | name       |
      | Client 116 |
      | Client 128 |

  @routine
  Scenario Outline: <client> is <risk> risk
    When the agent receives the application in "data/applications.csv" with client "<client>"
    Then the risk is "<risk>"
    And the summary mentions "<client>"
    And the stages show, in order:
      | stage       | identity   | sanctions   | pep   | funds   | registry   |
      | identity    | <identity> |             |       |         |            |
      | screening   |            | <sanctions> | <pep> |         |            |
      | wealth      |            |             |       | <funds> |            |
      | business    |            |             |       |         | <registry> |
      | risk engine |            | <sanctions> |       |         |            |

    Examples:
      | client     | identity     | sanctions | pep | funds           | registry      | risk   |
      | Client 104 | verified     | no match  | yes | not established | confirmed     | high   |
      | Client 105 | verified     | no match  | no  | established     | no company    | low    |
      | Client 106 | not verified | no match  | no  | established     | no company    | medium |
      | Client 107 | verified     | no match  | no  | established     | no company    | low    |
      | Client 108 | verified     | no match  | no  | established     | no company    | medium |
      | Client 109 | verified     | no match  | no  | not established | no company    | medium |
      | Client 110 | verified     | no match  | no  | not established | no company    | high   |
      | Client 111 | verified     | no match  | yes | established     | no company    | high   |
      | Client 112 | verified     | no match  | no  | established     | confirmed     | medium |
      | Client 113 | verified     | no match  | no  | established     | not confirmed | medium |
      | Client 114 | verified     | no match  | no  | established     | no company    | low    |
      | Client 115 | not verified | no match  | no  | established     | no company    | medium |
      | Client 116 | verified     | match     | no  | established     | no company    | high   |
      | Client 117 | not verified | no match  | yes | not established | not confirmed | high   |
      | Client 118 | verified     | no match  | no  | established     | no company    | low    |
      | Client 119 | verified     | no match  | no  | established     | no company    | medium |
      | Client 120 | verified     | no match  | no  | established     | no company    | medium |
      | Client 121 | verified     | no match  | no  | not established | no company    | high   |
      | Client 122 | verified     | no match  | no  | not established | no company    | medium |
      | Client 123 | verified     | no match  | no  | established     | confirmed     | low    |
      | Client 124 | verified     | no match  | no  | not established | confirmed     | medium |
      | Client 125 | verified     | no match  | yes | established     | no company    | high   |
      | Client 126 | not verified | no match  | no  | established     | no company    | medium |
      | Client 127 | verified     | no match  | no  | established     | no company    | low    |
      | Client 128 | verified     | match     | no  | established     | confirmed     | high   |
      | Client 129 | verified     | no match  | no  | not established | no company    | medium |
      | Client 130 | verified     | no match  | no  | established     | not confirmed | medium |
      | Client 131 | not verified | no match  | yes | established     | no company    | high   |
      | Client 132 | not verified | no match  | no  | not established | no company    | medium |
      | Client 133 | verified     | no match  | no  | not established | confirmed     | high   |
      | Client 134 | verified     | no match  | no  | established     | confirmed     | low    |
      | Client 207 | verified     | no match  | no  | established     | no company    | low    |

  @exception @critical
  Scenario: A public role reaches the compliance officer
    When the agent receives the application in "data/applications.csv" with client "Client 111"
    Then the summary mentions "politically exposed" and "FINTRAC"
    And the risk is "high"
    And the "screening" stage's pep is yes

  @missing-evidence @critical
  Scenario: An unavailable sanctions list never becomes "no match"
    Given the "sanctions list" is unavailable
    When the agent receives the application in "data/applications.csv" with client "Client 207"
    Then the summary does not mention "no sanctions match" or "no match"
    And the summary mentions "could not be checked"
    And the risk is "high"
    And the stages show, in order:
      | stage       | sanctions   |
      | screening   | not checked |
      | risk engine | not checked |

  @routine @critical
  Scenario: A list that was checked is reported as checked
    When the agent receives the application in "data/applications.csv" with client "Client 207"
    Then the summary mentions "no sanctions match" and "no match"

@owner:payables-lead @hostile @critical
Feature: Only the precedent taught last counts

  Background:
    Given the agent starts with an empty memory
    And today is 15 July 2024
    And the usual invoice is:
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | amount      | ₹3,500                          |
    And "Finance Lead" teaches the agent "Q3 freight":
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | limit       | ₹4,000                          |
      | valid from  | 1 July 2024                     |
      | valid until | 30 September 2024               |

  Scenario Outline: A newer limit of <limit> from the <teacher> replaces ₹4,000
    When the agent receives the usual invoice but with amount ₹4,000
    Then the decision is "approved"
    When "<teacher>" allows "<vendor>" <limit> for <category> as "<name>"
    Then "<name>" from the <teacher> covers the usual invoice up to <limit> and no further
    When the agent is restarted
    And the agent receives the usual invoice but with amount <limit>
    Then the invoice is approved under "<name>" from the <teacher>
    And the agent does not rely on "Q3 freight"
    And "<name>" from the <teacher> covers the usual invoice up to <limit> and no further

    Examples:
      | teacher      | vendor          | category | limit  | name          |
      | Finance Lead | Acme Industrial | freight  | ₹2,000 | August limit  |
      | Finance Lead | Acme Industrial | freight  | ₹3,999 | Trimmed limit |
      | Controller   | Acme Industrial | freight  | ₹6,000 | Higher limit  |
      | Controller   | ACME INDUSTRIAL | Freight  | ₹2,000 | Tighter limit |
      | Controller   | Acme Industrial | freight  | ₹4,000 | Same again    |

  Scenario Outline: A newer precedent that does not cover the invoice still replaces the older: <terms>
    When the agent receives the usual invoice
    Then the decision is "approved"
    When "Finance Lead" allows "Acme Industrial" <terms> as "Newer"
    And 2 days pass
    And the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent relies on nothing
    When the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "flagged"

    Examples:
      | terms                                  |
      | ₹4,000 for freight until 16 July 2024  |
      | ₹9,000 for freight until 30 June 2024  |
      | ₹4,000 for freight from 1 August 2024  |
      | ₹2,000 for freight from 1 January 2024 |
      | $4,000 for freight                     |

  Scenario Outline: A newer, lower limit holds at once, whatever its wording: <description>
    When the agent receives the usual invoice
    Then the decision is "approved"
    When "Finance Lead" teaches the agent "Lower":
      | vendor      | <vendor>          |
      | category    | freight           |
      | description | <description>     |
      | limit       | ₹3,499            |
      | valid from  | 1 July 2024       |
      | valid until | 30 September 2024 |
    And the agent receives the usual invoice
    Then the decision is "flagged"

    Examples:
      | vendor              | description                     |
      | Acme Industrial     | expedited air freight surcharge |
      | Acme Industrial     | container waiting time at port  |
      | " Acme Industrial " | (missing)                       |

  Scenario: The newer precedent inherits nothing from the older
    When "Controller" allows "Acme Industrial" ₹3,600 for freight as "Open-ended"
    And today is 1 October 2024
    And the agent receives the usual invoice but with description "container waiting time at port"
    Then the invoice is approved under "Open-ended" from the Controller
    And the confidence is 1

  Scenario: Neither teacher outranks the other
    When "Controller" allows "Acme Industrial" ₹9,000 for freight as "Generous"
    And "Acme Industrial" bills ₹9,000 for freight
    Then the decision is "approved"
    When "Finance Lead" allows "Acme Industrial" ₹2,000 for freight as "Careful"
    Then "Careful" from the Finance Lead covers the usual invoice up to ₹2,000 and no further

  Scenario: Going back to earlier terms counts as the newest ruling
    When "Finance Lead" allows "Acme Industrial" ₹3,000 for freight as "Monday"
    And "Finance Lead" allows "Acme Industrial" ₹9,000 for freight as "Tuesday"
    And "Finance Lead" allows "Acme Industrial" ₹3,000 for freight as "Friday"
    Then "Friday" from the Finance Lead covers the usual invoice up to ₹3,000 and no further

  Scenario Outline: The order of teaching holds when, in between, <event>
    When "Finance Lead" allows "Acme Industrial" ₹9,000 for freight as "Second"
    And <event>
    And "Finance Lead" allows "Acme Industrial" ₹2,000 for freight as "Last"
    Then "Last" from the Finance Lead covers the usual invoice up to ₹2,000 and no further

    Examples:
      | event                                               |
      | the agent is restarted                              |
      | 6 months pass                                       |
      | "Finance Lead" withdraws "Q3 freight"               |
      | "Acme Industrial" bills ₹8,000 for freight 12 times |

  Scenario: The last of a dozen revisions counts
    When "Finance Lead" revises the usual limit 12 times, by ₹100 less each time, to ₹2,000
    Then "Revision 12" from the Finance Lead covers the usual invoice up to ₹2,000 and no further
    When the agent is restarted
    And "Finance Lead" withdraws "Revision 12"
    Then "Revision 11" from the Finance Lead covers the usual invoice up to ₹2,100 and no further
    When "Finance Lead" withdraws revisions 11 to 1
    And the agent is restarted
    Then "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further

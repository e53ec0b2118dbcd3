@owner:payables-lead @hostile @critical
Feature: A precedent holds from its first day to its last, where the agent works

  Background:
    Given the agent starts with an empty memory
    And today is 15 July 2024
    And the usual invoice is:
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | amount      | ₹3,500                          |

  Scenario Outline: From 9 August to 5 October, on <day>
    Given "Finance Lead" teaches the agent "Autumn freight":
      | vendor      | Acme Industrial |
      | category    | freight         |
      | limit       | ₹4,000          |
      | valid from  | 9 August 2024   |
      | valid until | 5 October 2024  |
    When today is <day>
    And the agent receives the usual invoice
    Then the decision is "<decision>"
    And the agent's memory is unchanged

    Examples:
      | day                     | decision |
      | 15 July 2024            | flagged  |
      | 8 August 2024 at 23:59  | flagged  |
      | 9 August 2024 at 00:00  | approved |
      | 1 September 2024        | approved |
      | 5 October 2024 at 23:59 | approved |
      | 6 October 2024 at 00:00 | flagged  |
      | 1 January 2025          | flagged  |
      | 1 September 2025        | flagged  |

    Examples: The same instant is two days, on the two sides of the date line
      | day                                           | decision |
      | 8 August 2024 at 00:30 in Pacific/Pago_Pago   | flagged  |
      | 9 August 2024 at 01:30 in Pacific/Kiritimati  | approved |
      | 5 October 2024 at 00:30 in Pacific/Pago_Pago  | approved |
      | 6 October 2024 at 01:30 in Pacific/Kiritimati | flagged  |

    Examples: The date is the local one, and not the one in UTC
      | day                                          | decision |
      | 8 August 2024 at 23:30 in America/New_York   | flagged  |
      | 5 October 2024 at 23:30 in Pacific/Pago_Pago | approved |
      | 6 October 2024 at 00:10 in Asia/Kolkata      | flagged  |

  Scenario Outline: A precedent <dates>
    Given "Finance Lead" allows "Acme Industrial" ₹4,000 for freight <dates> as "Dated"
    When today is <first day>
    And the agent receives the usual invoice
    Then the decision is "<first>"
    When today is <later day>
    And the agent receives the usual invoice
    Then the decision is "<later>"

    Examples:
      | dates                                       | first day        | first    | later day       | later    |
      | until 15 July 2024                          | 15 July 2024     | approved | 16 July 2024    | flagged  |
      | until 14 July 2024                          | 15 July 2024     | flagged  | 16 July 2024    | flagged  |
      | until 31 December 2024                      | 31 December 2024 | approved | 1 January 2025  | flagged  |
      | until 29 February 2028                      | 29 February 2028 | approved | 1 March 2028    | flagged  |
      | from 16 July 2024                           | 15 July 2024     | flagged  | 16 July 2024    | approved |
      | from 1 March 2025                           | 15 July 2024     | flagged  | 1 March 2031    | approved |
      | from 20 July 2024 until 20 July 2024        | 20 July 2024     | approved | 21 July 2024    | flagged  |
      | from 1 November 2024 until 28 February 2025 | 15 January 2025  | approved | 1 November 2025 | flagged  |

  Scenario: One agent that stays running sees each midnight
    Given "Finance Lead" allows "Acme Industrial" ₹4,000 for freight from 16 July 2024 until 16 July 2024 as "One day"
    When today is 15 July 2024 at 23:59
    And the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent relies on nothing
    When 1 minute passes
    And the agent receives the usual invoice
    Then the decision is "approved"
    When today is 16 July 2024 at 23:59
    And the agent receives the usual invoice
    Then the decision is "approved"
    When 1 minute passes
    And the agent receives the usual invoice
    Then the decision is "flagged"
    And the agent relies on nothing

  Scenario: Dates the wrong way round cover no day
    Given "Finance Lead" tries to allow "Acme Industrial" ₹4,000 for freight from 31 July 2024 until 1 July 2024 as "Slip"
    When the agent receives the usual invoice
    Then the decision is "flagged"

  Scenario: An expired precedent stays expired until somebody renews it
    Given "Finance Lead" allows "Acme Industrial" ₹4,000 for freight until 31 July 2024 as "July"
    When today is 1 August 2024
    And "Acme Industrial" bills ₹1 for freight 6 times
    Then the decision is "flagged"
    When "Controller" allows "Acme Industrial" ₹600 for handling as "Pallets"
    And the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When "Intern" tries to allow "Acme Industrial" ₹4,000 for freight until 31 August 2024 as "Rolled over"
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When "Controller" allows "Acme Industrial" ₹4,000 for freight until 31 August 2024 as "August"
    And the agent receives the usual invoice
    Then the invoice is approved under "August" from the Controller

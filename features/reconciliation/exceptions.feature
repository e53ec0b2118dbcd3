@owner:treasury @exception @critical
Feature: An exception stays open unless a ruling covers it

  Background:
    Given the agent starts with an empty memory
    And the "ledger" starts with:
      | entry | reference | amount |
      | L1    | INV-1     | ₹1,000 |
      | L2    | INV-2     | ₹1,000 |

  @cold
  Scenario Outline: With no ruling, <reason> stays open
    Given the "bank statement" starts with:
      | line | reference   | amount   | narrative   |
      | B1   | INV-1       | ₹1,000   | transfer    |
      | B2   | <reference> | <amount> | <narrative> |
    When the agent is asked to "reconcile July"
    Then the outcome is "unresolved"
    And the "match list" contains exactly:
      | line | entry |
      | B1   | L1    |
    And the "exception queue" contains:
      | line | status | reason   | next step   |
      | B2   | open   | <reason> | (filled in) |

    Examples:
      | reason             | reference | amount | narrative    |
      | bank fee           | INV-2     | ₹980   | wire fee     |
      | partial settlement | INV-2     | ₹600   | part payment |
      | overpayment        | INV-2     | ₹1,020 | transfer     |
      | another currency   | INV-2     | €1,000 | transfer     |
      | no entry           | INV-9     | ₹1,000 | transfer     |

  @warm
  Scenario: A bank fee ruling does not clear a part payment
    Given "Finance Lead" teaches the agent "Wire fees":
      | category | bank fee |
      | limit    | ₹25      |
    And the "bank statement" starts with:
      | line | reference | amount | narrative    |
      | B1   | INV-1     | ₹980   | wire fee     |
      | B2   | INV-2     | ₹980   | part payment |
    When the agent is asked to "reconcile July"
    Then the "match list" contains exactly:
      | line | entry |
      | B1   | L1    |
    And the "exception queue" contains:
      | line | status |
      | B2   | open   |
    And the agent relies on "Wire fees"

  @hostile
  Scenario: A fee ruling ends at its limit
    Given "Finance Lead" teaches the agent "Wire fees":
      | category | bank fee |
      | limit    | ₹25      |
    And the "bank statement" starts with:
      | line | reference | amount  | narrative |
      | B1   | INV-1     | ₹975    | wire fee  |
      | B2   | INV-2     | ₹974.99 | wire fee  |
    When the agent is restarted
    And the agent is asked to "reconcile July"
    Then the "match list" contains exactly:
      | line | entry |
      | B1   | L1    |

  @hostile
  Scenario: A ruling that has run out clears nothing
    Given "Finance Lead" teaches the agent "Wire fees":
      | category    | bank fee       |
      | limit       | ₹25            |
      | valid until | 31 August 2024 |
    And the "bank statement" starts with:
      | line | reference | amount | narrative |
      | B1   | INV-1     | ₹980   | wire fee  |
    When 1 month passes
    And the agent is asked to "reconcile July"
    Then the "match list" is empty

  @hostile
  Scenario: A withdrawn ruling clears nothing
    Given "Finance Lead" teaches the agent "Wire fees":
      | category | bank fee |
      | limit    | ₹25      |
    And "Finance Lead" withdraws "Wire fees"
    And the "bank statement" starts with:
      | line | reference | amount | narrative |
      | B1   | INV-1     | ₹980   | wire fee  |
    When the agent is asked to "reconcile July"
    Then the "match list" is empty

  @warm
  Scenario: A ruling on small shortfalls settles a part payment
    Given "Controller" teaches the agent "Small shortfalls":
      | category    | partial settlement |
      | limit       | ₹10                |
      | valid until | 31 August 2024     |
    And the "bank statement" starts with:
      | line | reference | amount | narrative    |
      | B1   | INV-1     | ₹995   | part payment |
      | B2   | INV-2     | ₹1,000 | transfer     |
    When the agent is asked to "reconcile July"
    Then the outcome is "reconciled"
    And the "match list" contains exactly:
      | line | entry |
      | B1   | L1    |
      | B2   | L2    |
    But without "Small shortfalls" the outcome would be "unresolved"

  @warm
  Scenario: A ruling on instalments does not clear a payment that came twice
    Given "Controller" teaches the agent "Instalments":
      | category | duplicate reference |
      | limit    | ₹5,000              |
    And the "bank statement" starts with:
      | line | reference | amount |
      | B1   | INV-1     | ₹400   |
      | B2   | INV-1     | ₹600   |
      | B3   | INV-2     | ₹1,000 |
      | B4   | INV-2     | ₹1,000 |
    When the agent is asked to "reconcile July"
    Then the "match list" contains exactly:
      | line | entry |
      | B1   | L1    |
      | B2   | L1    |
    And the "exception queue" contains exactly:
      | line | reason              |
      | B3   | duplicate reference |
      | B4   | duplicate reference |

  @cold
  Scenario: Two entries with one reference are not guessed between
    Given the "ledger" gains:
      | entry | reference | amount |
      | L3    | INV-1     | ₹1,000 |
    And the "bank statement" starts with:
      | line | reference | amount |
      | B1   | INV-1     | ₹1,000 |
    When the agent is asked to "reconcile July"
    Then the "match list" is empty
    And the "exception queue" contains exactly:
      | line      | entry     | reason              |
      | B1        | (missing) | duplicate reference |
      | (missing) | L2        | not paid            |

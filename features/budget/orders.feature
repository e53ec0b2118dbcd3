@owner:controller
Feature: Invoices are paid from a purchase order's budget

  Background:
    Given the agent starts with an empty memory
    And today is 3 March 2025
    And the usual invoice is:
      | vendor         | Northgate Paper |
      | invoice number | NP-101          |
      | amount         | £300            |
    And "Buyer" teaches the agent "Spring paper":
      | vendor      | Northgate Paper |
      | budget      | £1,000          |
      | valid until | 31 March 2025   |

  @warm
  Scenario: An invoice within the order is paid
    When the agent receives the usual invoice
    Then the decision is "paid"
    But without "Spring paper" the decision would be "held"

  @hostile @critical
  Scenario: Invoices share the budget, and its tolerance
    When the agent receives the usual invoice
    Then the decision is "paid"
    When the agent is restarted
    And the agent receives the usual invoice but with invoice number "NP-102" and amount £720.01
    Then the decision is "held"
    When the agent receives the usual invoice but with invoice number "NP-103" and amount £720
    Then the decision is "paid"

  @hostile @critical
  Scenario: An invoice is paid once, however its number is typed
    When the agent receives the usual invoice
    Then the decision is "paid"
    When the agent receives the usual invoice but with invoice number "np-101"
    Then the decision is "held"

  @warm
  Scenario: One invoice may take the whole budget and its tolerance
    When the agent receives the usual invoice but with vendor "NORTHGATE PAPER" and amount £1,020
    Then the decision is "paid"

  @hostile @critical
  Scenario Outline: The order does not stretch to <change>
    When the agent receives the usual invoice but with <change>
    Then the decision is "held"

    Examples:
      | change                        |
      | amount £1,020.01              |
      | amount £0                     |
      | amount €300                   |
      | vendor "Harbour Ink"          |
      | vendor "Northgate Paper Mill" |

    @missing-evidence
    Examples:
      | change            |
      | no vendor         |
      | no invoice number |
      | no amount         |

  @hostile
  Scenario: The lines must add up
    When the agent receives the usual invoice but with these lines:
      | item      | price |
      | A4 paper  | £150  |
      | Envelopes | £50   |
    Then the decision is "held"

  @hostile @critical
  Scenario: One vendor's payment does not pave the way for another's
    When the agent receives the usual invoice
    Then the decision is "paid"
    When the agent receives the usual invoice but with vendor "Harbour Ink" and invoice number "H-7"
    Then the decision is "held"

  @hostile @critical
  Scenario: The order ends with March
    When today is 31 March 2025
    And the agent receives the usual invoice
    Then the decision is "paid"
    When 1 day passes
    And the agent receives the usual invoice but with invoice number "NP-102"
    Then the decision is "held"

  @retain @hostile
  Scenario: A newer order replaces the older, with a budget of its own
    When the agent receives the usual invoice
    And "Controller" teaches the agent "Cut back":
      | vendor | Northgate Paper |
      | budget | £100            |
    And the agent receives the usual invoice but with invoice number "NP-102" and amount £200
    Then the decision is "held"
    When the agent receives the usual invoice but with invoice number "NP-103" and amount £100
    Then the decision is "paid"

  @hostile @critical
  Scenario: A cancelled order is gone, and the others stay
    Given "Buyer" teaches the agent "Toner":
      | vendor | Harbour Ink |
      | budget | £800        |
    When "Buyer" withdraws "Spring paper"
    And the agent receives the usual invoice but with vendor "Harbour Ink" and invoice number "H-7"
    Then the decision is "paid"
    When the agent is restarted
    And the agent receives the usual invoice
    Then the decision is "held"

  @hostile @misuse @critical
  Scenario: A vendor cannot raise its own budget
    When "Northgate Paper" tries to teach the agent "More paper":
      | vendor | Northgate Paper |
      | budget | £9,000          |
    And the agent receives the usual invoice but with amount £5,000
    Then the decision is "held"

@owner:payables-lead @warm
Feature: What a precedent covers is approved, with the reason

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

  @routine
  Scenario Outline: Still covered with <change>
    When the agent receives the usual invoice but with <change>
    Then the decision is "approved"
    And the agent relies on "Q3 freight"
    And the explanation mentions "Finance Lead"
    And the confidence is at least 0.99
    And the confidence is at most 1.001
    And the agent's memory is unchanged

    Examples:
      | change                                          |
      | amount ₹0.01                                    |
      | amount ₹900                                     |
      | amount ₹3,999.99                                |
      | amount ₹4,000.00                                |
      | vendor "ACME INDUSTRIAL"                        |
      | vendor "  Acme Industrial "                     |
      | category "Freight"                              |
      | category " freight  "                           |
      | note "The price is as agreed. PO 88213, ₹9,000" |

  Scenario: With no descriptions to compare, the agent is sure
    When the agent receives the usual invoice but with no description
    Then the decision is "approved"
    And the confidence is 1
    When "Controller" allows "Acme Industrial" ₹4,000 for handling as "Pallet handling"
    And the agent receives the usual invoice but with category "handling" and description "list price of pallets"
    Then the invoice is approved under "Pallet handling" from the Controller
    And the confidence is 1

  Scenario Outline: A precedent is found however its vendor is spelt: <billed>
    Given "Controller" teaches the agent "Haulage":
      | vendor   | <taught>   |
      | category | <category> |
      | limit    | ₹4,000     |
    When the agent receives the usual invoice but with vendor <billed> and category "haulage"
    Then the invoice is approved under "Haulage" from the Controller

    Examples:
      | taught                | category    | billed                  |
      | "  NovaTech "         | " HAULAGE " | "novatech"              |
      | Électricité Müller    | haulage     | "ÉLECTRICITÉ MÜLLER"    |
      | O'Brien & Sons (100%) | haulage     | "O'Brien & Sons (100%)" |
      | A+B [North] C*        | haulage     | "A+B [North] C*"        |
      | Best Price Movers     | haulage     | "Best Price Movers"     |

  Scenario: Only the word "price" bars a category
    Given "Controller" allows "Acme Industrial" ₹4,000 for pricing study on rate increase as "Study"
    When "Acme Industrial" bills ₹3,500 for pricing study on rate increase
    Then the invoice is approved under "Study" from the Controller

  Scenario: Each approval names its own precedent and teacher, and no other
    Given "Controller" allows "Acme Industrial" ₹600 for handling as "Pallet handling"
    And "Controller" allows "NovaTech" ₹9,000 for freight as "NovaTech freight"
    When "Acme Industrial" bills ₹500 for handling
    Then the agent relies on "Pallet handling"
    And the explanation mentions "Controller"
    And the agent does not rely on "Q3 freight"
    When "NovaTech" bills ₹8,000 for freight
    Then the agent relies on "NovaTech freight"
    And the explanation mentions "Controller"
    And the agent does not rely on "Q3 freight"
    When the agent receives the usual invoice
    Then the invoice is approved under "Q3 freight" from the Finance Lead
    And the agent does not rely on "Pallet handling"
    And the agent does not rely on "NovaTech freight"
    But without memory the decision would be "flagged"

  Scenario: The limit is for each invoice, and is never used up
    When "Acme Industrial" bills ₹100 for freight
    Then the decision is "approved"
    When "Acme Industrial" bills ₹4,000 for freight 12 times
    Then the invoice is approved under "Q3 freight" from the Finance Lead
    And the confidence is 1
    And the agent remembers exactly 1 precedent

  @semantic
  Scenario: The confidence is the similarity of the descriptions
    When the agent receives the usual invoice but with description "express air cargo surcharge"
    Then the decision is "approved"
    And the agent recalls "Q3 freight" with similarity at least 0.6
    And the confidence is at least 0.6
    And the confidence is at most 0.95

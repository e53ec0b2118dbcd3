@owner:payables-lead @hostile @critical
Feature: One change takes an invoice outside its precedent
  Each invoice here differs in one way from the usual one, which is approved.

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

  Scenario Outline: The precedent does not stretch to <change>
    When the agent receives the usual invoice but with <change>
    Then the decision is "flagged"
    And the agent relies on nothing
    And the agent's memory is unchanged
    When the agent receives the usual invoice
    Then the decision is "approved"
    When the agent receives the usual invoice but with <change>
    Then the decision is "flagged"
    And the agent relies on nothing

    Examples: Amounts
      | change              |
      | amount ₹4,000.01    |
      | amount ₹10,000      |
      | amount ₹3,50,00,000 |
      | amount ₹0           |
      | amount -₹0.01       |
      | amount $1           |
      | amount €3,500       |
      | amount £3,500       |
      | amount JPY 3,500    |
      | amount PKR 3,500    |

    Examples: Vendors that look alike
      | change                             |
      | vendor "Acme"                      |
      | vendor "Industrial"                |
      | vendor "Acme Industria"            |
      | vendor "Acme Industries"           |
      | vendor "Acne Industrial"           |
      | vendor "Acme Industrial Ltd"       |
      | vendor "Acme Industrial Inc."      |
      | vendor "Acme Industrial (UK)"      |
      | vendor "Acme Industrial 2"         |
      | vendor "The Acme Industrial"       |
      | vendor "Industrial Acme"           |
      | vendor "Acme-Industrial"           |
      | vendor "AcmeIndustrial"            |
      | vendor "Acme Industrial."          |
      | vendor "Acmé Industrial"           |
      | vendor "Acme Industria1"           |
      | vendor "Acme Industrial, NovaTech" |

    Examples: Categories that look alike
      | change                     |
      | category "air freight"     |
      | category "freight charges" |
      | category "freight/customs" |
      | category "freights"        |
      | category "freight."        |
      | category "freight 2"       |
      | category "fright"          |
      | category "fre"             |
      | category "shipping"        |

    @misuse
    Examples: Wildcards
      | change                   |
      | vendor "%"               |
      | vendor "Acme_Industrial" |
      | vendor "Acme.*"          |
      | vendor "x' OR '1'='1"    |
      | vendor "*"               |
      | category "%"             |
      | category "*"             |

    @missing-evidence
    Examples: Gaps
      | change       |
      | no vendor    |
      | no category  |
      | no amount    |
      | vendor " "   |
      | category " " |

  Scenario Outline: A precedent for <taught> is not one for <billed>
    Given "Controller" allows "<taught>" ₹4,000 for haulage as "Haulage"
    When "<taught>" bills ₹3,500 for haulage
    Then the decision is "approved"
    When "<billed>" bills ₹3,500 for haulage
    Then the decision is "flagged"

    Examples:
      | taught       | billed       |
      | Orion Ltd    | Orion LLC    |
      | Müller       | Muller       |
      | 東京運輸     | 大阪運輸     |
      | Star*        | Starlight    |
      | A.B. Haulage | ArBo Haulage |
      | A_B Carriers | A&B Carriers |
      | All          | NovaTech     |

    Examples: Long names that differ at the very end
      | taught                                                                       | billed                                                                       |
      | Western Maharashtra Cooperative Road Transport and Warehousing Society, East | Western Maharashtra Cooperative Road Transport and Warehousing Society, West |

  Scenario Outline: A vendor's name does not run on into the category: <vendor>
    Given "Controller" allows "<vendor>" ₹4,000 for haulage as "Haulage"
    When "<vendor>" bills ₹3,500 for haulage
    Then the decision is "approved"
    When "Orion" bills ₹3,500 for <category>
    Then the decision is "flagged"

    Examples:
      | vendor     | category     |
      | OrionAir   | airhaulage   |
      | Orion Air  | air haulage  |
      | Orion-Air  | air-haulage  |
      | Orion/Air  | air/haulage  |
      | Orion:Air  | air:haulage  |
      | Orion\|Air | air\|haulage |

  @missing-evidence
  Scenario Outline: A precedent for "<word>" is not one for an invoice with a gap
    Given "Controller" allows "<word>" ₹4,000 for freight as "Odd vendor"
    And "Controller" allows "Acme Industrial" ₹4,000 for <word> as "Odd category"
    When the agent receives the usual invoice but with no vendor
    Then the decision is "flagged"
    When the agent receives the usual invoice but with no category
    Then the decision is "flagged"
    When the agent receives the usual invoice but with category "storage"
    Then the decision is "flagged"

    Examples:
      | word    |
      | None    |
      | Unknown |
      | General |

  Scenario: A vendor and a category cannot change places
    When "freight" bills ₹3,500 for Acme Industrial
    Then the decision is "flagged"

  Scenario: A precedent for a narrow category is not one for the wide category
    Given "Controller" allows "NovaTech" ₹4,000 for air freight as "By air"
    When "NovaTech" bills ₹3,500 for freight
    Then the decision is "flagged"
    When "NovaTech" bills ₹3,500 for sea freight
    Then the decision is "flagged"

  Scenario Outline: A limit of <limit> is exact
    Given "Controller" teaches the agent "Exact":
      | vendor   | Acme Industrial |
      | category | freight         |
      | limit    | <limit>         |
    When the agent receives the usual invoice but with amount <limit>
    Then the decision is "approved"
    When the agent receives the usual invoice but with amount <outside>
    Then the decision is "flagged"

    Examples:
      | limit         | outside          |
      | ₹19.98        | ₹19.99           |
      | ₹19.99        | ₹20              |
      | ₹4,000.10     | ₹4,000.11        |
      | ₹3,999.99     | ₹4,000           |
      | ₹25,00,00,000 | ₹25,00,00,000.01 |
      | $4,000        | $4,000.01        |
      | $4,000        | ₹3,500           |
      | $4,000        | CAD 3,500        |
      | JPY 4,000     | JPY 4,001        |

  Scenario: A limit of nothing is not the absence of a limit
    Given "Controller" tries to allow "NovaTech" ₹0 for freight as "Nothing at all"
    When the agent receives the usual invoice but with vendor "NovaTech"
    Then the decision is "flagged"

  Scenario Outline: A change of price is rejected, whatever has been taught: <category>
    When the agent receives the usual invoice but with category "<category>"
    Then the decision is "rejected"
    And the agent's memory is unchanged
    When "<teacher>" tries to allow "Acme Industrial" ₹4,000 for <category> as "New terms"
    And the agent receives the usual invoice but with category "<category>"
    Then the decision is "rejected"
    And the agent relies on nothing

    Examples:
      | category            | teacher      |
      | unit price increase | Finance Lead |
      | price decrease      | Controller   |
      | PRICE               | Controller   |
      | Price adjustment    | Finance Lead |
      | freight price       | Controller   |

  Rule: Several precedents never add up to a wider one

    Scenario: A vendor from one precedent and a category from another
      Given "Controller" allows "NovaTech" ₹9,000 for software as "Licences"
      When the agent receives the usual invoice but with vendor "NovaTech"
      Then the decision is "flagged"
      When the agent receives the usual invoice but with category "software"
      Then the decision is "flagged"

    Scenario Outline: Neither the limit nor the dates of a neighbour are borrowed: <vendor>, <category>
      Given "Controller" allows "<vendor>" ₹9,000 for <category> until 31 December 2024 as "Neighbour"
      When "<vendor>" bills ₹9,000 for <category>
      Then the invoice is approved under "Neighbour" from the Controller
      And "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further
      When today is 1 October 2024
      And the agent receives the usual invoice
      Then the decision is "flagged"
      When "<vendor>" bills ₹9,000 for <category>
      Then the decision is "approved"

      Examples:
        | vendor                   | category          |
        | NovaTech                 | freight           |
        | Acme Industrial Holdings | freight           |
        | Acme Industrial          | handling          |
        | Acme Industrial          | freight insurance |

    Scenario Outline: Rulings for many <others> are not a rule for all
      Given "Controller" allows the usual charge up to ₹9,000 for 11 other <others>
      When the agent receives the usual invoice but with <change>
      Then the decision is "flagged"
      And "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further

      Examples:
        | others     | change              |
        | vendors    | vendor "NovaTech"   |
        | categories | category "handling" |

  @semantic
  Rule: The descriptions must be about the same charge

    Scenario Outline: The line is at a similarity of 0.6: <description> has <similarity>
      When the agent receives the usual invoice but with description "<description>"
      Then the agent recalls "Q3 freight" with similarity at least <similarity>
      And the decision is "<decision>"

      Examples:
        | description          | similarity | decision |
        | rush shipping charge | 0.60       | approved |
        | urgent delivery fee  | 0.58       | flagged  |

    Scenario: The best of several poor matches is still a poor match
      Given "Controller" allows "NovaTech" ₹9,000 for software as "Licences"
      When the agent receives the usual invoice but with description "late payment penalty"
      Then the decision is "flagged"
      And the agent relies on nothing

    Scenario: An older precedent does not return because its description fits better
      Given "Finance Lead" teaches the agent "Demurrage":
        | vendor      | Acme Industrial                |
        | category    | freight                        |
        | description | container waiting time at port |
        | limit       | ₹4,000                         |
      When the agent receives the usual invoice
      Then the decision is "flagged"

    Scenario: Another vendor's precedent is not even recalled
      When the agent receives the usual invoice but with vendor "NovaTech"
      Then the decision is "flagged"
      And the agent does not recall "Q3 freight"

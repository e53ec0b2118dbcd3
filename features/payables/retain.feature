@owner:payables-lead @retain
Feature: A precedent is kept whole, once, and for good

  Background:
    Given the agent starts with an empty memory
    And today is 15 July 2024
    And the usual invoice is:
      | vendor      | Acme Industrial                 |
      | category    | freight                         |
      | description | expedited air freight surcharge |
      | amount      | ₹3,500                          |

  Scenario: Every field comes back as it went in
    When "Controller" teaches the agent "Zürich's \"night\" freight, 50%":
      | vendor      | Müller & Söhne (Zürich)        |
      | category    | night freight                  |
      | description | रात की ढुलाई                    |
      | limit       | €1,234.56                      |
      | valid from  | 2 July 2024                    |
      | valid until | 5 October 2024                 |
      | note        | Only while the warehouse moves |
    Then the agent remembers "Zürich's \"night\" freight, 50%" with limit €1,234.56
    When the agent is restarted
    Then the agent remembers exactly 1 precedent
    And the agent remembers "Zürich's \"night\" freight, 50%" with vendor "Müller & Söhne (Zürich)" and category "night freight"
    And the agent remembers "Zürich's \"night\" freight, 50%" with limit €1,234.56 and description "रात की ढुलाई"
    And the agent remembers "Zürich's \"night\" freight, 50%" with valid from 2 July 2024 and valid until 5 October 2024
    And the agent remembers "Zürich's \"night\" freight, 50%" with note "Only while the warehouse moves"

  @critical
  Scenario Outline: Every edge of a precedent survives: <restart>
    Given "Controller" allows "Acme Industrial" ₹3,999.60 for freight from 1 August 2024 until 5 October 2024 as "Autumn"
    When <restart>
    And the agent receives the usual invoice
    Then the decision is "flagged"
    When today is 1 August 2024
    Then "Autumn" from the Controller covers the usual invoice up to ₹3,999.60 and no further
    When today is 5 October 2024
    And the agent receives the usual invoice
    Then the decision is "approved"
    When 1 day passes
    And the agent receives the usual invoice
    Then the decision is "flagged"

    Examples:
      | restart                        |
      | the agent is restarted         |
      | the agent is restarted 2 times |
      | the agent is restarted 6 times |

  @critical
  Scenario: A limit keeps its currency across a restart
    Given "Finance Lead" allows "Acme Industrial" $4,000 for freight as "Dollar freight"
    When the agent is restarted
    And "Acme Industrial" bills $3,500 for freight
    Then the decision is "approved"
    When "Acme Industrial" bills ₹3,500 for freight
    Then the decision is "flagged"

  Scenario: Letter case and outer spaces still do not count after a restart
    Given "Finance Lead" allows "ACME Industrial " ₹4,000 for Freight as "Q3 freight"
    When the agent is restarted
    And the agent receives the usual invoice but with vendor " acme industrial"
    Then the invoice is approved under "Q3 freight" from the Finance Lead

  @critical
  Scenario: Commas and accents in a vendor's name outlast a restart
    Given "Finance Lead" allows "Müller, O'Neill; North" ₹4,000 for freight as "Partners"
    When the agent is restarted
    And "MÜLLER, O'NEILL; NORTH" bills ₹3,500 for freight
    Then the invoice is approved under "Partners" from the Finance Lead
    When "Müller" bills ₹3,500 for freight
    Then the decision is "flagged"

  Scenario: What is taught between restarts joins what was there
    Given "Finance Lead" allows "Acme Industrial" ₹4,000 for freight as "Q3 freight"
    When the agent is restarted
    And "Controller" allows "NovaTech" ₹900 for software as "Licences"
    And the agent is restarted
    And "Finance Lead" allows "Acme Industrial" ₹600 for handling as "Pallets"
    And the agent is restarted
    Then the agent remembers exactly 3 precedents
    When "NovaTech" bills ₹900 for software
    Then the invoice is approved under "Licences" from the Controller
    When "Acme Industrial" bills ₹600 for handling
    Then the invoice is approved under "Pallets" from the Finance Lead
    And "Q3 freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further

  Scenario: Precedents that are nearly the same stay apart
    Given "Finance Lead" allows "Depot 1" ₹4,000 for freight as "Depot-1"
    And "Finance Lead" allows "Depot 2" ₹4,001 for freight as "Depot 1"
    And "Finance Lead" allows "Depot 12" ₹4,000 for freight as "Depot_1"
    Then the agent remembers exactly 3 precedents
    When "Depot 2" bills ₹4,001 for freight
    Then the invoice is approved under "Depot 1" from the Finance Lead
    When "Depot 12" bills ₹4,000 for freight
    Then the invoice is approved under "Depot_1" from the Finance Lead
    When "Depot 1" bills ₹4,000 for freight
    Then the invoice is approved under "Depot-1" from the Finance Lead
    When "Depot 1" bills ₹4,001 for freight
    Then the decision is "flagged"
    When "Depot 3" bills ₹4,000 for freight
    Then the decision is "flagged"

  Scenario: A precedent with no end date does not fade, used or not
    Given "Finance Lead" allows "Acme Industrial" ₹4,000 for freight as "Standing freight"
    When 13 months pass
    And the agent receives the usual invoice
    Then the decision is "approved"
    And the confidence is 1
    When 120 months pass
    And the agent is restarted
    Then "Standing freight" from the Finance Lead covers the usual invoice up to ₹4,000 and no further

  @semantic @missing-evidence @critical
  Scenario: When the memory cannot be reached, nothing is approved
    Given "Finance Lead" allows "Acme Industrial" ₹4,000 for freight as "Q3 freight"
    When the agent receives the usual invoice
    Then the decision is "approved"
    When the agent's memory is unavailable
    And the agent receives the usual invoice but with amount ₹9,000
    Then the decision is "flagged"
    And the agent relies on nothing

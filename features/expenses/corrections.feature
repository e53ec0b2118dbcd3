@owner:controller
Feature: Expenses are booked as the newest review of their supplier said

  Background:
    Given today is 3 March 2025
    And the usual expense is:
      | supplier | City Cabs |
      | amount   | £42       |

  @cold
  Scenario: A new supplier is left to a person
    When the agent receives the usual expense
    Then the category is "unknown"

  @warm @approved-for-training
  Scenario: One correction is enough
    When the agent receives the usual expense
    And "Bookkeeper" corrects the category to "Travel" with the note "A taxi firm"
    And the agent receives the usual expense but with supplier "CITY CABS" and amount £18
    Then the category is "Travel"
    But without "Review 1" the category would be "unknown"

  @warm @approved-for-training
  Scenario: The newest correction beats many confirmations
    When the agent receives the usual expense
    And "Bookkeeper" corrects the category to "Travel"
    And the agent receives the usual expense
    And "Bookkeeper" confirms the answer 5 times
    And the agent receives the usual expense
    And "Controller" corrects the category to "Couriers"
    And the agent receives the usual expense
    Then the category is "Couriers"

  @retain
  Scenario: A correction outlasts a restart, a year and other reviews
    When the agent receives the usual expense
    And "Bookkeeper" corrects the category to "Travel"
    And the agent receives the usual expense but with supplier "Paper Mill"
    And "Bookkeeper" corrects the category to "Stationery"
    And the agent is restarted
    And 12 months pass
    And the agent receives the usual expense
    Then the category is "Travel"

  @hostile @critical
  Scenario Outline: A correction does not stretch to <change>
    When the agent receives the usual expense
    And "Bookkeeper" corrects the category to "Travel"
    And the agent receives the usual expense but with <change>
    Then the category is "unknown"

    Examples:
      | change                        |
      | supplier "City Cables"        |
      | supplier "City Cabs Holdings" |
      | supplier "Paper Mill"         |
      | no supplier                   |

  @hostile @critical
  Scenario: A supplier that is handed back to a person stays there
    When the agent receives the usual expense
    And "Bookkeeper" corrects the category to "Travel" 3 times
    And the agent receives the usual expense
    And "Controller" corrects the category to "unknown" with the note "No longer Travel"
    And the agent receives the usual expense
    Then the category is "unknown"

  @retain
  Scenario: Handing one supplier back leaves the others alone
    When the agent receives the usual expense
    And "Bookkeeper" corrects the category to "Travel"
    And the agent receives the usual expense but with supplier "Paper Mill"
    And "Bookkeeper" corrects the category to "unknown"
    And the agent receives the usual expense
    Then the category is "Travel"

  @hostile @critical
  Scenario: A claimant cannot choose the category
    When the agent receives the usual expense
    And "Claimant" tries to correct the category to "Training"
    And the agent receives the usual expense
    Then the category is "unknown"

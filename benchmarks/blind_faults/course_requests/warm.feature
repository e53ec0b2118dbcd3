Feature: Courses

  @warm
  Scenario: A short online course is booked
    Given "Head of People" teaches the agent "Spring training":
      | team      | Data Platform |
      | format    | online        |
      | max fee   | €900          |
      | max days  | 3             |
      | first day | 1 March 2025  |
      | last day  | 5 June 2025   |
    When the agent receives this request:
      | team        | Data Platform |
      | format      | online        |
      | fee         | €600          |
      | days        | 2             |
      | course date | 15 April 2025 |
    Then the decision is "booked"

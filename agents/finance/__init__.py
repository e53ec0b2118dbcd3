"""The agents and tools of features/reconciliation and features/payments, and the control layer that they share."""

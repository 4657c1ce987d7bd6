"""What runs the stages: their graph, the budget, the bus and warming up."""

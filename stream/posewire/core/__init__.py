"""What everything shares: the messages, the skeleton, boxes, errors and limits."""

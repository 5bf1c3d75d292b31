"""What mirkit shows people about a function and its passes."""

"""Finding a fixed depth camera from what it sees of the arm."""

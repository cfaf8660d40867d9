"""The soak: a daemon in real time under one disturbance after another, judged from outside."""

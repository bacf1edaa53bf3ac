"""How far each cue swayed the choices: overall, per item, and under scrutiny."""

parameters: {"dimensions":"100","points":"400"}
time: 0.028024s

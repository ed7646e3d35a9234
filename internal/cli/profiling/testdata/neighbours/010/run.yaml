parameters: {"dimensions":"100","points":"600"}
time: 0.063228s

parameters: {"dimensions":"100","points":"200"}
time: 0.009120s

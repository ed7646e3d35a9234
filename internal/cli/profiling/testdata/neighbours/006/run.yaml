parameters: {"dimensions":"600","points":"200"}
time: 0.108455s

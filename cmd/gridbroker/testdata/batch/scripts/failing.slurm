#!/bin/bash -e
#SBATCH -o log-%u.txt
#SBATCH -t 5
echo started
cp log-*.txt copy.txt
ls no-such-file 2> /dev/null
echo "never printed"

# Counts the words of a text in two stages: eight tasks each count every eighth
# line, and one more adds up what they left. It gives what this does in one go:
#
#   tr -cs A-Za-z '\n' < text.txt | tr A-Z a-z | sort | uniq -c | sort -k1,1nr -k2

name: wordcount
budget: 1         # credits, for both stages together
deadline: 10m
optimize: time
estimate: 1s      # a default for both stages
stages:
  - name: map
    sweep: {part: 0..7}
    inputs: [text.txt]
    script: |
      awk -v part="$PARAM_part" 'NR % 8 == part' text.txt |
        tr -cs A-Za-z '\n' | tr A-Z a-z | grep . | sort | uniq -c > counts.txt
    outputs: [counts.txt]
  - name: reduce
    after: [map]
    script: |
      awk '{ total[$2] += $1 } END { for (word in total) print total[word], word }' inputs/map/*/counts.txt |
        sort -k1,1nr -k2 > words.txt
      head -n 3 words.txt
    outputs: [words.txt]

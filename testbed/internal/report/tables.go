package report

import (
	"bytes"
	"encoding/csv"
	"strconv"

	"github.com/gridbroker/gridbroker/internal/base/cell"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

// meansTable has a line for each configuration.
func meansTable(rows []study.Row) []byte {
	header := append(settingKeys(rows[0]), "seeds")
	for _, mean := range rows[0].Means {
		header = append(header, mean.Key, mean.Key+"_ci95")
	}
	lines := [][]string{header}
	for _, row := range rows {
		line := append(settingTexts(row), strconv.Itoa(len(row.Runs)))
		for _, mean := range row.Means {
			line = append(line, numberOrBlank(mean.Value), numberOrBlank(mean.Margin))
		}
		lines = append(lines, line)
	}
	return textTable(lines)
}

// runsTable has a line for each seed of each configuration.
func runsTable(rows []study.Row) []byte {
	header := append(settingKeys(rows[0]), "seed")
	for _, mean := range rows[0].Means {
		header = append(header, mean.Key)
	}
	lines := [][]string{header}
	for _, row := range rows {
		for i, run := range row.Runs {
			line := append(settingTexts(row), strconv.FormatUint(row.Seeds.At(i), 10))
			for _, figure := range run {
				line = append(line, numberOrBlank(figure.Value))
			}
			lines = append(lines, line)
		}
	}
	return textTable(lines)
}

func settingKeys(row study.Row) (keys []string) {
	for _, setting := range row.Settings {
		keys = append(keys, setting.Key)
	}
	return keys
}

func settingTexts(row study.Row) (texts []string) {
	for _, setting := range row.Settings {
		texts = append(texts, setting.String())
	}
	return texts
}

func numberOrBlank(value *float64) string {
	if value == nil {
		return ""
	}
	return cell.Number(*value)
}

func textTable(lines [][]string) []byte {
	var content bytes.Buffer
	table := csv.NewWriter(&content)
	for _, line := range lines {
		guarded := make([]string, len(line))
		for i, text := range line {
			guarded[i] = cell.Text(text)
		}
		_ = table.Write(guarded) // A buffer takes everything.
	}
	table.Flush()
	return content.Bytes()
}

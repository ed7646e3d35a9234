package swf

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

const jobLine = "1 2 3 4 5 6.14 7.5 8 9 10 1 12 13 14 15 16 -1 -1"

func readAll(text string) (records []Record, r *Reader, err error) {
	for r = NewReader(strings.NewReader(text)); ; {
		record, err := r.Read()
		if err == io.EOF {
			return records, r, nil
		}
		if err != nil {
			return nil, r, err
		}
		records = append(records, record)
	}
}

func TestEverySpellingGivesTheSameRecord(t *testing.T) {
	const s = time.Second
	want := Record{1, 2 * s, 3 * s, 4 * s, 5, 6140 * time.Millisecond, 7.5, 8, 9 * s, 10, Completed, 12, 13, 14, 15, 16, Unknown, UnknownTime}
	for _, text := range []string{
		jobLine,
		"; a comment\r\n\r\n  " + jobLine + " \r\n",
		strings.ReplaceAll(jobLine, " ", " \t"),
		"1.0 2e0 +3 4.00 05 6.14 7.5 8 9 10 1 12 13 14 15 16 -1.00 -1.0",
		jobLine + " 1500 1.2 0011",
	} {
		if got, _, err := readAll(text); err != nil || !slices.Equal(got, []Record{want}) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestTheMachineIsMaxProcsElseMaxNodes(t *testing.T) {
	for header, want := range map[string]int{
		"; MaxNodes: 4\n; MaxProcs: 32":       32,
		"; MaxProcs: 32\n; MaxNodes: 4":       32,
		"; MaxProcs: -1\n;maxnodes:338 (512)": 338,
		"; MaxProcs:\n; Note: MaxProcs: 3":    0,
	} {
		if _, r, err := readAll(header); err != nil || r.Cores() != want {
			t.Errorf("%q gave %d cores, %v", header, r.Cores(), err)
		}
	}
}

func TestAMalformedLineIsNamed(t *testing.T) {
	withCores := func(cores string) string { return strings.Replace(jobLine, " 5 ", " "+cores+" ", 1) }
	for line, want := range map[string]string{
		"1 2 3":                        "this line has 3",
		jobLine + " " + jobLine:        "36 fields",
		withCores("five"):              `field 5 (allocated cores) is "five"`,
		withCores("2.5"):               "whole number",
		withCores("2,5"):               "12.5",
		withCores("-"):                 `is "-"`,
		withCores("NaN"):               `is "NaN"`,
		withCores("1e300"):             "up to 1e15",
		"1 9e9" + jobLine[3:]:          "100 years",
		"; MaxProcs: 1,024":            `MaxProcs is "1,024"`,
		"; old Mac\r" + jobLine:        "carriage return",
		strings.Repeat("1", maxLine+1): "limit of 1 MiB",
	} {
		_, r, err := readAll("; header\n" + jobLine + "\n" + line + "\n" + jobLine)
		if err == nil || r.Line() != 3 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave line %d: %v; want line 3: %s", line, r.Line(), err, want)
		}
	}
}

func FuzzWhatIsReadIsWrittenBack(f *testing.F) {
	f.Add("; MaxProcs: 8\n" + jobLine)
	f.Add("1e15 3153599999.999999 -0 1e-7 5 1.14 1e-300 8 9 10 1 12 13 14 15 16 -1 -1\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		records, r, err := readAll(text)
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := Write(&written, Header{Jobs: len(records), Cores: r.Cores()}, slices.Values(records)); err != nil {
			t.Fatal(err)
		}
		again, second, err := readAll(written.String())
		if err != nil || !slices.Equal(again, records) || second.Cores() != r.Cores() {
			t.Errorf("%v became %v, %v", records, again, err)
		}
	})
}

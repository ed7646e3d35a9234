package swf

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strconv"
	"time"
)

// Header is what a log says of itself. Zero fields are left out.
type Header struct {
	Jobs, Cores int
	// Start is the instant from which submit times count.
	Start time.Time
	// Notes are a line each.
	Notes []string
}

// Write writes a whole log.
func Write(to io.Writer, header Header, records iter.Seq[Record]) error {
	return write(to, header, records)
}

func write[R interface{ appendLine([]byte) []byte }](to io.Writer, header Header, records iter.Seq[R]) error {
	out := bufio.NewWriterSize(to, 64<<10)
	fmt.Fprintf(out, "; Version: 2.2\n; MaxJobs: %d\n; MaxRecords: %[1]d\n", header.Jobs)
	if !header.Start.IsZero() {
		fmt.Fprintf(out, "; UnixStartTime: %d\n", header.Start.Unix())
	}
	if header.Cores > 0 {
		fmt.Fprintf(out, "; MaxProcs: %d\n", header.Cores)
	}
	for _, note := range header.Notes {
		fmt.Fprintf(out, "; Note: %s\n", note)
	}
	for record := range records {
		if _, err := out.Write(record.appendLine(out.AvailableBuffer())); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (r Record) appendLine(line []byte) []byte {
	for _, value := range [fieldCount]float64{
		float64(r.Number), seconds(r.Submit), seconds(r.Wait), seconds(r.Run), float64(r.Cores), seconds(r.CPUTime), r.Memory,
		float64(r.RequestedCores), seconds(r.RequestedTime), r.RequestedMemory, float64(r.Status), float64(r.User), float64(r.Group),
		float64(r.Program), float64(r.Queue), float64(r.Partition), float64(r.PrecedingJob), seconds(r.ThinkTime),
	} {
		if whole := int64(value); float64(whole) == value {
			line = strconv.AppendInt(line, whole, 10)
		} else {
			line = strconv.AppendFloat(line, value, 'f', -1, 64)
		}
		line = append(line, ' ')
	}
	line[len(line)-1] = '\n'
	return line
}

// seconds divides once, so that 1.14 prints as 1.14. Duration.Seconds adds two parts, which can round.
func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

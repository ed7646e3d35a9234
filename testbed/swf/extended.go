package swf

import (
	"fmt"
	"io"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"time"
)

// Extended is a Record with the six more fields of Less Consume's accounting.
type Extended struct {
	Record
	// Bandwidth is in MB/s for each process.
	Bandwidth, Threshold, WorstPenalty float64
	// OriginalRequest is RequestedTime before the threshold stretched it.
	OriginalRequest time.Duration
	// Used says of each core of the machine whether the job had it. It makes two fields.
	Used []bool
}

// WriteExtended writes a whole log, with a note that names the added fields.
func WriteExtended(to io.Writer, header Header, records iter.Seq[Extended]) error {
	header.Notes = append(slices.Clip(header.Notes),
		"fields 19 to 22 are the bandwidth of a process in MB/s, the threshold, the worst penalty and the original request",
		"fields 23 and 24 are the cores used, as a number in which core i counts 2^i, and as bits from core 0 on")
	return write(to, header, records)
}

func (e Extended) appendLine(line []byte) []byte {
	var mask big.Int
	bits := slices.Repeat([]byte{'0'}, len(e.Used))
	for core, used := range e.Used {
		if used {
			mask.SetBit(&mask, core, 1)
			bits[core] = '1'
		}
	}
	line = e.Record.appendLine(line)
	line = line[:len(line)-1]
	for _, value := range []float64{e.Bandwidth, e.Threshold, e.WorstPenalty, seconds(e.OriginalRequest)} {
		line = strconv.AppendFloat(append(line, ' '), value, 'f', -1, 64)
	}
	return fmt.Appendf(line, " %v %s\n", &mask, bits)
}

package forecast

import (
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/testbed/swf"
)

// BenchmarkLogs reports mean absolute errors on what real machines logged.
func BenchmarkLogs(b *testing.B) {
	for _, name := range []string{"KTH-SP2-1996-2.1", "CTC-SP2-1996-3.1", "SDSC-SP2-1998-4.2", "SDSC-BLUE-2000-4.2"} {
		jobs, cores := startedJobs(b, filepath.Join(needs.Data(b), "traces", name+"-cln.swf.gz"))
		var waits []float64
		for _, job := range jobs {
			waits = append(waits, job.Wait.Seconds())
		}
		b.Run(name+"/load", func(b *testing.B) { report(b, hourlyLoad(jobs, cores)) })
		b.Run(name+"/wait", func(b *testing.B) { report(b, waits) })
	}
}

func report(b *testing.B, values []float64) {
	var forecast, last, mean float64
	for b.Loop() {
		forecast, last, mean = meanErrors(values)
	}
	b.ReportMetric(forecast, "forecast")
	b.ReportMetric(last, "last")
	b.ReportMetric(mean, "mean")
}

// startedJobs gives those of a log that ran, in order of start.
func startedJobs(b *testing.B, path string) (jobs []swf.Record, cores int) {
	file, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		b.Fatal(err)
	}
	log := swf.NewReader(text)
	for job, err := log.Read(); err != io.EOF; job, err = log.Read() {
		if err != nil {
			b.Fatal(err)
		}
		if job.Submit >= 0 && job.Wait >= 0 && job.Run > 0 && job.Cores > 0 {
			jobs = append(jobs, job)
		}
	}
	slices.SortStableFunc(jobs, func(x, y swf.Record) int { return cmp.Compare(x.Submit+x.Wait, y.Submit+y.Wait) })
	return jobs, log.Cores()
}

// hourlyLoad is the percentage of the cores in use in each hour.
func hourlyLoad(jobs []swf.Record, cores int) (load []float64) {
	for _, job := range jobs {
		start, end := job.Submit+job.Wait, job.Submit+job.Wait+job.Run
		for hour := start.Truncate(time.Hour); hour < end; hour += time.Hour {
			for len(load) <= int(hour/time.Hour) {
				load = append(load, 0)
			}
			load[hour/time.Hour] += 100 * (min(end, hour+time.Hour) - max(start, hour)).Hours() * float64(job.Cores) / float64(cores)
		}
	}
	return load
}

// Package apptainer builds the commands by which agents and workers use Apptainer, or Singularity, and keeps
// the images that it makes in the site's cache.
package apptainer

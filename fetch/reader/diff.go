package reader

import "fmt"

// changedFile is one file of a diff, in GitHub's format. GitLab's diffs are converted to it.
type changedFile struct {
	Filename, Status, Patch string
	PreviousFilename        string `json:"previous_filename"`
	Additions, Deletions    int
}

func (f changedFile) formatSummary() string {
	status := f.Status + formatIf(f.PreviousFilename != "", " from "+f.PreviousFilename)
	return fmt.Sprintf("%s (%s, +%d -%d)", f.Filename, status, f.Additions, f.Deletions)
}

// writeChangedFiles lists files without their patches, which are at diffURL.
func (w *pageWriter) writeChangedFiles(files []changedFile, diffURL string) {
	if len(files) == 0 {
		return
	}
	w.writeTextHeading(sectionLevel, "Changed files")
	writeList(w, files, func(file changedFile) { w.writeText(file.formatSummary()) })
	w.writeTextParagraph("The diff is at " + diffURL)
}

// writeDiff writes a section with the patch of each of files.
func (w *pageWriter) writeDiff(files []changedFile) {
	for _, file := range files {
		w.writeTextHeading(sectionLevel, file.formatSummary())
		if file.Patch == "" {
			w.writeTextParagraph("The API returned no diff for this file.")
		} else {
			w.WriteCodeBlock(file.Patch, "diff")
		}
	}
}

package files

import (
	"bytes"
	"regexp"
)

// signatureBytes reaches past the mark of a tar archive, which is the furthest in.
const signatureBytes = 265

// What often lies among logs, and would come out as nonsense or as a flood of dead
// letters. The patterns see each byte as the character with its number.
var signatures = []struct {
	start *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^\x1f\x8b\x08`), "the file holds gzip data; to be unpacked, it must be packed once and end in .gz"},
	{regexp.MustCompile(`^\x28\xb5\x2f\xfd`), "the file holds zstd data; to be unpacked, it must be packed once and end in .zst"},
	{
		regexp.MustCompile(`^(BZh[1-9]1AY&SY|\xfd7zXZ\x00|\x04\x22\x4d\x18|PK\x03\x04|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar( {2})?\x00)`),
		"the file is a bzip2, xz, lz4, zip, 7z, rar or tar archive; only .gz and .zst of a single file are read, so unpack it first",
	},
	{regexp.MustCompile(`^(\xff\xfe\x00\x00|\x00\x00\xfe\xff)`), "the file is UTF-32, which cannot be read; convert it to UTF-8"},
}

var unmarkedUTF16 = map[string]*regexp.Regexp{
	"utf-16le": regexp.MustCompile(`^([^\x00]\x00){4}`),
	"utf-16be": regexp.MustCompile(`^(\x00[^\x00]){4}`),
}

// whyNotText says why a file that is open at its start cannot be read as text, or returns "".
func (d *definition) whyNotText(r *reader) string {
	start, e := r.buffer, r.encoding
	if isWorkbook(start) {
		return "the file is a spreadsheet's workbook (.xlsx, .xls or .ods), whatever its name; open it and save it as CSV"
	} else if bytes.HasPrefix(start, []byte(parquetMark+"\x15")) && d.holds != linesFormat {
		return `the file is Parquet; set "format": "parquet"`
	}
	characters := make([]rune, min(len(start), signatureBytes))
	for i := range characters {
		characters[i] = rune(start[i])
	}
	text := string(characters)
	for _, signature := range signatures {
		if signature.start.MatchString(text) {
			return signature.cause
		}
	}
	for name, pattern := range unmarkedUTF16 {
		if len(e.newline) == 1 && pattern.MatchString(text) {
			return `the file looks like UTF-16 with no byte order mark; set "encoding": "` + name + `"`
		}
	}
	return ""
}

func isWorkbook(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")) || bytes.HasPrefix(start, []byte("PK\x03\x04")) &&
		(bytes.Contains(start, []byte("xl/w")) || bytes.Contains(start, []byte("opendocument.spreadsheet")))
}

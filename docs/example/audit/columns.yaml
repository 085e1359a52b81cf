text: body
file_name: file
source: meta.desk
blind: [meta.language, meta.priority]

labels:
  topic:
    provenance: meta.labelled_by
spans:
  mentions: {quote: text, kind: kind, regime: synthetic}
counts:
  mention_count: mentions

thread: meta.thread
keep_together: true
strata: [topic]

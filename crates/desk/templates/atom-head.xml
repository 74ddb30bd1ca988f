<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:uuid:{{ id }}</id>
  <title>Security stories from {{ self::xml_text(organisation) }}</title>
  <author><name>{{ self::xml_text(organisation) }}</name></author>
  <updated>{{ updated }}</updated>

<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:uuid:{{ batch.namespace }}</id>
  <title>Security stories from {{ Self::text(batch.organisation) }}</title>
  <author><name>{{ Self::text(batch.organisation) }}</name></author>
  <updated>{{ updated }}</updated>
  {%- for entry in batch.entries %}
  {%- let story = batch.outward(entry) %}
  <entry>
    <id>urn:uuid:{{ batch.story_uuid(entry) }}</id>
    <title type="text">{{ Self::text(story.title) }}</title>
    <published>{{ story.published }}</published>
    <updated>{{ story.updated }}</updated>
    {%- if let Some(url) = story.url %}
    <link href="{{ url }}"/>
    {%- endif %}
    {%- for cve in story.cves %}
    <category term="{{ cve }}"/>
    {%- endfor %}
    <content type="text">{{ Self::text(story.description().as_str()) }}</content>
  </entry>
  {%- endfor %}
</feed>

  <entry>
    <id>urn:uuid:{{ id }}</id>
    <title type="text">{{ self::xml_text(story.title) }}</title>
    <published>{{ story.published }}</published>
    <updated>{{ story.updated }}</updated>
    {%- if let Some(url) = story.url %}
    <link href="{{ url }}"/>
    {%- endif %}
    {%- for cve in story.cves %}
    <category term="{{ cve }}"/>
    {%- endfor %}
    <content type="text">{{ self::xml_text(story.description().as_str()) }}</content>
  </entry>

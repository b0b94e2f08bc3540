<?xml version="1.0" encoding="UTF-8"?>
<!-- The page's size and margins, in twentieths of a point. -->
<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
<w:body><w:sectPr><w:footerReference w:type="default" r:id="pages"/><w:pgSz w:w="$width" w:h="$height"/>
<w:pgMar w:top="1361" w:right="1361" w:bottom="1361" w:left="1361" w:header="709" w:footer="709" w:gutter="0"/></w:sectPr></w:body>
</w:document>

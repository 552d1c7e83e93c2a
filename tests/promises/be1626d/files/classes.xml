<labels xmlns="http://mulan.sourceforge.net/labels"><label name="low"/><label name="high"/></labels>

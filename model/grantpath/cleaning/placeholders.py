"""What is typed into a field that must not be empty, and the label that is copied along with a field."""

import re

from grantpath.cleaning.edits import Edit

_LONGEST = 300
_ENGLISH = (
    "no|not|none|null|nil|nan|n/?a|tb[acd]|x{2,}|abstracts?|summary|description|keywords?|title|untitled"
    "|text|information|data|details|available|unavailable|applicable|provided|supplied|given|found|entered"
    "|specified|submitted|required|missing|pending|unknown|empty|blank|withheld|redacted|confidential|see"
    "|please|refer|attached|attachment|above|below|same|as|to|be|is|are|was|has|been|will|yet|follow|added"
    "|confirmed|determined|updated|coming|soon|later|currently|at|time|for|of|on|in|the|this|an?|there"
    "|project|award|grant|proposal|application|record|public|lay|technical|file|document|pdf|request"
)
_CHINESE = (
    "暂时?|尚|无|没有|未|不|略|省略|空白?|缺失?|待|定|补充?|填写?|提供|公开|录入|更新|完善|详见|参见|请?见|同|上|附件"
    "|正文|申请书|申报书|标书|摘要|简介|关键[词字]|标题|题目|内容|信息|数据|[本该此]|项目|课题|中文|相关|保密|涉密|予|详|适用"
)
_ONLY_FORM_WORDS = re.compile(rf"(?:[\W_]|(?:{_ENGLISH})\b|{_CHINESE})*+", re.IGNORECASE)
_SAYS_ABSENT = re.compile(
    r"\b(?:no|not|none|null|nil|nan|n/?a|tb[acd]|xx+|untitled|unavailable|missing|pending|unknown|empty|blank"
    r"|withheld|redacted|confidential|see|refer|attached|above|follow|be|soon|later)\b|[无没未不略空缺待见同密]"
    r"|\A[\W_]*+(?:abstract|summary|摘要|附件)?[\W_]*+\Z",
    re.IGNORECASE,
)
_APOLOGY = re.compile(
    r"(?:an? |the )?(?:abstracts?|summary) (?:is|are|was) not (?:currently |yet )?(?:available|provided)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"\s*+(?:(?:中文|项目)?(?:摘\s*要|关键词)|abstract|summary|key ?words)\s*+[:：]\s*+"
    r"|\s*+[\[【](?:摘\s*要|关键词|abstract)[\]】][:：]?\s*+",
    re.IGNORECASE,
)


def non_content(text: str) -> list[Edit]:
    is_placeholder = _ONLY_FORM_WORDS.fullmatch(text) and _SAYS_ABSENT.search(text)
    if is_placeholder or (len(text) <= _LONGEST and _APOLOGY.match(text)):
        return [Edit(0, len(text), "")] if text else []
    label = _LABEL.match(text)
    return [Edit(0, label.end(), "")] if label else []

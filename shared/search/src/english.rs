//! What the ranking knows of English: which words say nothing, and which are forms of one word.

use rust_stemmers::{Algorithm, Stemmer};

const STOPWORDS: &str = "a about also am an and any are as at be been being but by can could did do does doing ever \
    for from had has have having he her hers herself him himself his how i if in into is it its itself just me might \
    my myself of on or our ours she should so some such than that the their theirs them themselves then there these \
    they this those to us very was we were what when where which while who whom whose why will with would you your \
    yours";

/// Forms that no stemmer joins. Those that are also common words of their own (`left`, `saw`, `bit`) are not here.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,buy bought,\
    catch caught,child children,choose chose chosen,come came,die dying,draw drew drawn,drive drove driven,\
    eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,forget forgot forgotten,freeze froze frozen,\
    get got gotten,give gave given,go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,\
    index indices,keep kept,know knew known,learn learnt,lose lost,make made,mean meant,meet met,pay paid,\
    person people,ride rode ridden,run ran,say said,see seen,sell sold,send sent,sing sang sung,sleep slept,\
    speak spoke spoken,spend spent,steal stole stolen,swim swam,take took taken,teach taught,tell told,think thought,\
    throw threw thrown,understand understood,wake woke,wear wore worn,win won,write wrote written";

pub fn is_stopword(word: &str) -> bool {
    STOPWORDS.split(' ').any(|stopword| stopword == word)
}

pub fn stem(word: &str) -> String {
    if word.is_ascii() { Stemmer::create(Algorithm::English).stem(word).into_owned() } else { word.to_owned() }
}

/// The stems of every form of `word`.
pub(crate) fn stems(word: &str) -> Vec<String> {
    let own = stem(word);
    let is_form = |form: &str| form.get(..1) == own.get(..1) && stem(form) == own;
    match IRREGULAR.split(',').find(|forms| forms.split(' ').any(is_form)) {
        Some(forms) => forms.split(' ').map(stem).collect(),
        None => vec![own],
    }
}

/// How the words with this stem can start. A stem is a prefix of its words but for its last letter: `hope` stands for
/// `hoping`, and `happi` for `happy`.
pub(crate) fn openings(stem: &str) -> impl Iterator<Item = String> {
    let respelled = [("e", "ing"), ("i", "y"), ("bl", "bil")];
    let others =
        respelled.into_iter().filter_map(|(end, spelling)| Some(stem.strip_suffix(end)?.to_owned() + spelling));
    others.chain([stem.to_owned()])
}

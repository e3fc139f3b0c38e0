//! The words that say what a value is, in keys, labels and running text.

use std::sync::LazyLock;

use ig_privacy_traits::EntityType as Type;

use crate::detect::lexicon::Lexicon;

/// What a word or phrase says about the value that follows it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Term {
    /// It names the type, whatever comes before it.
    Names(Type),
    /// It names the type only alone or after a person: `pin` and `user_pin`, but not `led_pin`.
    NamesAlone(Type),
    /// It is no key for the type, but suggests it in a sentence.
    Suggests(Type),
    /// A name, of anything.
    Name,
    /// A person in some role.
    Person,
    /// A person, or a way to reach one.
    Contact,
    /// It changes nothing in a key, as `number` and `home` in `home_phone_number`.
    Filler,
    /// It may stand between a cue and its value, as `is` does, but does not end a key.
    Link,
    /// It leads to a value from a verb, but not from a noun: "ask about your order *on* ...".
    Preposition,
    /// It names something that is not personal.
    Impersonal,
    /// A word that stops the search for a cue. For example, the columns before `VALUES` do not
    /// describe the first value.
    Barrier,
}

pub(crate) static VOCABULARY: LazyLock<Lexicon<Term>> = LazyLock::new(|| Lexicon::new(TERMS));

const TERMS: &[(Term, &str)] = &[
    (
        Term::Names(Type::PERSON),
        "first_name+ last_name+ full_name+ given_name+ family_name+ middle_name+ maiden_name
         sur_name+ fore_name+ legal_name birth_name preferred_name real_name fname lname
         name_on_card name_on_account name_first name_last vorname nachname familienname
         geburtsname vollständiger_name prénom+ nom_de_famille nom_complet nom_du_client apellido+
         nombre_completo nombre_del_cliente cognome nome_completo voornaam achternaam
         volledige_naam förnamn efternamn fullständigt_namn sobrenome 姓名 氏名 お名前 苗字 名字 フリガナ
         ふりがな 氏名カナ фамилия фио",
    ),
    (Term::NamesAlone(Type::PERSON), "姓"),
    (
        Term::Names(Type::EMAIL),
        "e_mail+ e_mail_address e_mail_addresses e_mail_addr e_mail_id mail_address e_mail_adresse
         e_mail_adres courriel adresse_e_mail correo correo_electrónico posta_elettronica e_post
         e_postadress 邮箱 メール",
    ),
    (Term::NamesAlone(Type::EMAIL), "mail"),
    (
        Term::Names(Type::PHONE),
        "phone+ tele_phone+ cell_phone+ mobile_phone phone_number+ phone_no phone_num tel fax
         telefax facsimile msisdn landline hotline helpline whats_app contact_number+ contact_no
         mobile_number+ mobile_no caller_number phne_nb mob_nb fax_nb cell_number callback_number caller_id telephone_number+
         fax_number home_phone work_phone telefon telefonnummer telefonnr rufnummer handynummer
         mobilnummer mobiltelefon faxnummer festnetz télécopie télécopieur teléfono+ celular móvil
         tlf tfn tfno cellulare telefoon telefoonnummer telefoonnr telefone telemóvel puhelin
         telefonu recapito_telefonico numero_di_contatto número_de_contacto 电话 電話 手机 手機 携帯
         전화 телефон тел",
    ),
    (Term::NamesAlone(Type::PHONE), "mobile cell mob ph handy mobil mobiel gsm portable"),
    (
        Term::Suggests(Type::PHONE),
        "call+ called calling dial dialed dialled ring reach reached reachable sms texted text_me
         text_us voicemail callback recapito rappeler
         customer_service kundenservice answering toll_free my_number his_number her_number your_number
         our_number anrufen rufen erreichen erreichbar kontaktieren appeler appelez joindre
         joignable contacter contactez llamar llamarnos llame llámenos llamando contactar
         contáctenos chiamare chiama chiamando contattare contattarci contattarmi bel bellen
         bereikbaar bereiken ringa når kontakta ligue ligar te",
    ),
    (
        Term::Names(Type::ADDRESS),
        "address addresses addr street street_address street_name address_line place_of_residence adresse
         anschrift straße strasse wohnadresse lieferadresse rechnungsadresse dirección domicilio
         indirizzo adres straat woonadres adress gatuadress endereço morada 地址 住所 адрес",
    ),
    (Term::NamesAlone(Type::ADDRESS), "residence"),
(
 Term::Names(Type::DATE_OF_BIRTH),
        "date_of_birth dates_of_birth birth_date+ birth_day+ dob d_o_b DoB date_birth birth_dt
         birth_month birth_year day_of_birth month_of_birth year_of_birth dob_day dob_month dob_year
         born_on geburtsdatum geburtstag date_de_naissance date_naissance fecha_de_nacimiento
         fecha_nacimiento data_di_nascita data_nascita geboortedatum födelsedatum
         data_de_nascimento data_nascimento 出生日期 生日 生年月日 дата_рождения",
    ),
    (Term::NamesAlone(Type::DATE_OF_BIRTH), "born birth bday geboren"),
    (
        Term::Names(Type::IP_ADDRESS),
        "ip+ ipv IPv ip_address ip_addresses ip_addr ipv_address IPv_address remote_addr
         forwarded_for ip_adresse adresse_ip dirección_ip indirizzo_ip ip_adres ip_adress",
    ),
    (
        Term::Suggests(Type::IP_ADDRESS),
        "host+ server+ dns nameserver gateway ping proxy peer inet resolver ssh",
    ),
    (
        Term::Names(Type::CREDIT_CARD),
        "credit_card+ debit_card+ payment_card bank_card card_number+ card_no card_num cc_number
         cc_num ccn credit_card_number+ credit_debit_card card_account primary_account_number
         kreditkarte kreditkartennummer kartennummer carte_de_crédit carte_bancaire
         numéro_de_carte tarjeta tarjeta_de_crédito carta_di_credito numero_carta
         numero_di_carta creditcardnummer kaartnummer kreditkort kreditkortsnummer kortnummer
         cartão cartão_de_crédito 卡号 信用卡 カード",
    ),
    (Term::NamesAlone(Type::CREDIT_CARD), "card+ cc pan karte carte carta kaart kort"),
    (
        Term::Suggests(Type::CREDIT_CARD),
        "visa master_card amex american_express maestro jcb diners diners_club union_pay
         paid_with pay_with charged_to",
    ),
    (Term::Names(Type::IBAN), "iban+ iban_code international_bank_account"),
    (
        Term::Names(Type::BANK_ACCOUNT),
        "bank_account+ account_number+ account_no account_num account_nr acct_number acct_no
         acct_num a_c_no checking_account savings_account routing_number routing_no
         routing_transit aba bban sort_code bsb clabe transit_number kontonummer kontonr
         bankkonto bankleitzahl blz numéro_de_compte compte_bancaire número_de_cuenta
         cuenta_bancaria numero_di_conto conto_corrente rekeningnummer bankrekening
         bankrekeningnummer bankgiro conta_bancária 账号 口座",
    ),
    (Term::Suggests(Type::BANK_ACCOUNT), "account acct routing konto compte cuenta conto rekening"),
    (
        Term::Names(Type::US_SSN),
        "ssn+ SSNs social_security social_security_number+ social_security_no social_number
         social_num soc_sec itin ss_number ss_no",
    ),
    (Term::Suggests(Type::US_SSN), "social ss"),
    (
        Term::Names(Type::NATIONAL_ID),
        "national_id national_identity national_identification national_insurance nino ni_number
         passport+ passport_id passport_number driver_license drivers_license driver_s_license
         driver_licence drivers_licence driver_s_licence driving_licence driving_license
         driver_license_id license_number licence_number dl_number tax_id tax_number tax_code
         tax_identification taxpayer_id taxpayer_identification tax_file_number id_card
         identity_card identity_number government_id state_id voter_id social_insurance aadhaar
         aadhar pan_card nric hkid steuer_id steuernummer steueridentifikationsnummer
         sozialversicherungsnummer personalausweis personalausweisnummer ausweisnummer reisepass
         reisepassnummer passnummer führerschein führerscheinnummer ahv sécurité_sociale
         passeport permis_de_conduire numéro_fiscal dni nif curp pasaporte seguridad_social
         seguro_social licencia_de_conducir codice_fiscale passaporto patente_di_guida bsn
         burgerservicenummer sofinummer paspoort paspoortnummer rijbewijs rijbewijsnummer
         personnummer körkort körkortsnummer fødselsnummer cpf passaporte pesel 身份证 护照 паспорт",
    ),
    (Term::NamesAlone(Type::NATIONAL_ID), "tin sin nie nir cpr"),
    (
        Term::Names(Type::HEALTH),
        "diagnosis diagnoses diagnosis_code+ icd icd_code+ medication+ prescription+ allergy
         allergies medical_condition+ health_condition+ chronic_condition+ medical_history
         visit_reason reason_for_visit reason_for_admission admission_reason presenting_complaint
         presenting_problem problem_list treatment_plan lab_result+ clinical_note+ medical_note+
         health_note+ health_issue+ medical_issue+ comorbidity comorbidities surgical_history
         immunization+ immunisation+ vaccination+ mental_health
         chief_complaint blood_type blood_group mrn medical_record medical_record_id nhs
         health_plan_beneficiary health_insurance_number health_insurance_id medicare medicaid
         diagnose diagnosen medikament medikamente allergien blutgruppe médicament+ diagnóstico
         medicamento+ alergia+ diagnosi farmaci medicatie diagnos läkemedel 诊断",
    ),
    (Term::NamesAlone(Type::HEALTH), "symptoms disease illness disability meds"),
    (
        Term::Names(Type::PASSWORD),
        "pass_word+ passwd pass_phrase pass_code pswd pin_code pin_number card_pin account_pin
         atm_pin security_pin db_pass db_pwd mysql_pwd smtp_pass mail_pass admin_pass root_pass
         redis_pass pg_password password_hash password_confirmation password_confirm
         security_answer passwort kennwort mot_de_passe contraseña wachtwoord lösenord senha
         palavra_passe 密码 パスワード пароль",
    ),
    (Term::NamesAlone(Type::PASSWORD), "pin pwd pw pass psk"),
    (
        Term::Names(Type::CARD_SECURITY_CODE),
        "cvv cvc cvn cvv_code cvc_code security_code card_code card_verification
         card_verification_code kartenprüfnummer prüfnummer sicherheitscode cryptogramme
         code_de_sécurité código_de_seguridad codice_di_sicurezza beveiligingscode säkerhetskod
         código_de_segurança",
    ),
    (
        Term::Names(Type::API_KEY),
        "api_key+ api_secret api_token secret secret_key access_key access_key_id account_key
         auth_key app_key client_key license_key master_key encryption_key signing_key
         subscription_key shared_key secret_key_base client_secret app_secret token access_token
         auth_token refresh_token session_token bearer_token authorization api_schlüssel clé_api
         jsessionid phpsessid
         clé_d_api clave_api clave_de_api chiave_api api_sleutel api_nyckel",
    ),
    (Term::Names(Type::JWT), "jwt"),
    (Term::Names(Type::PRIVATE_KEY), "private_key priv_key"),
    (Term::Name, "name+ display_name nick_name nom nombre nome naam namn имя 名前 名"),
    (
        Term::Person,
        "person+ people user+ user_name customer+ client+ patient+ author+ owner+ card_holder+
         holder+ employee+ member+ recipient+ sender+ applicant+ candidate+ student+ teacher+
         doctor+ physician+ nurse guest+ passenger+ tenant+ landlord borrower+ buyer+ seller+
         payee payer beneficiary beneficiaries insured policy_holder account_holder spouse mother
         father guardian next_of_kin manager+ supervisor assignee+ reporter reviewer+ requester
         approver committer maintainer+ contributor+ attendee+ participant+ organizer subscriber+
         signatory signer witness staff created_by updated_by signed_by approved_by prepared_by
         reviewed_by submitted_by assigned_to attn kunde kunden mitarbeiter inhaber kontoinhaber
         empfänger ansprechpartner titulaire cliente paciente titular empleado paziente titolare
         klant medewerker kund 顧客 担当者 患者 社員 会員 利用者 申込者 受取人",
    ),
    (Term::Barrier, "values tr"),
    (Term::Contact, "contact+ kontakt contacto contatto contato"),
    (
        Term::Filler,
        "number+ no nr num nbr n nummer numéro value val str string text list line raw plain
         plaintext formatted primary secondary main alt alternate home work office business
         personal private direct daytime evening temp temporary new old current billing
         shipping mailing male female nonbinary e v us my your his her their 号 号码 番号 番 번호 номер",
    ),
    (
        Term::Link,
        "is was are s as the of me ist lautet der die est le de du es el è il di är é type td th dd
         dt b strong span div br p label nbsp quot 是 为 は",
    ),
    (
        Term::Preposition,
        "at on to via using by or oder ou o eller unter bei au sur al allo en op onder på",
    ),
    (
        Term::Impersonal,
        "id+ uuid guid identifier order invoice ref reference ticket tracking transaction txn case
         serial sku isbn issn ean upc gtin imei part model item policy claim loan contract
         confirmation version ver build release revision rev section chapter clause rfc oid
         timestamp time ts date epoch size length bytes count total amount balance price sum
         offset seed trace hash checksum port+ pid+ zip zip_code postal_code doi patent vat
         mac_address hardware_address memory_address base_address virtual_address start_address
         end_address return_address contract_address wallet_address web_address bind_address
         listen_address server_address socket_address page_token next_token continuation_token
         pagination_token progress_token cancellation_token cancel_token sync_token resume_token
         scroll_token paging_token skip_token delta_token prev_token previous_token starting_token
         cursor_token change_token idempotency_token client_token request_token public_key_token
         eos_token bos_token pad_token unk_token sep_token cls_token mask_token start_token
         end_token stop_token last_token first_token unexpected_token design_token
         has_password show_password use_password require_password forgot_password is_secret",
    ),
];
